#include "maui_policy/node_priority.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "base/error.hpp"
#include "base/text.hpp"
#include "maui_policy/cluster.hpp"

namespace berth {
namespace {

constexpr EnumArray<NodeTerm, std::string_view, node_term_count> term_names = {
    {"APROCS", "CPROCS", "AMEM", "CMEM", "LOAD", "JOBCOUNT", "PRIORITY", "SPEED"}};
// No job has preferred nodes, and reservation affinity always comes before the formula.
constexpr auto constant_terms = std::to_array<std::string_view>({"PREF", "RESAFFINITY"});
constexpr auto unmeasured_terms =
    std::to_array<std::string_view>({"ASWAP", "CSWAP", "ADISK", "CDISK", "USAGE"});

// Adds a term such as "-2*LOAD", "LOAD*2" or "+LOAD". Returns false if it is malformed.
bool add_term(std::string_view term, ParsedNodeFormula& formula) {
  double weight = term.starts_with('-') ? -1 : 1;
  if (term.starts_with('-') || term.starts_with('+')) term.remove_prefix(1);
  std::string_view name;
  for (const std::string_view factor : split(term, '*')) {
    if (const auto number = parse_number(factor)) {
      weight *= *number;
    } else if (!std::exchange(name, factor).empty() || factor.empty()) {
      return false;
    }
  }
  if (const auto known = find_enum<NodeTerm>(term_names.values, name)) {
    formula.weights[*known] += weight;
  } else if (find_name(unmeasured_terms, name)) {
    formula.unsupported.push_back(upper_case(name));
  } else {
    return find_name(constant_terms, name).has_value();
  }
  return true;
}

}  // namespace

ParsedNodeFormula parse_node_formula(std::string_view text) {
  const std::string sum = fmt::to_string(fmt::join(words(text), ""));
  ParsedNodeFormula formula;
  std::size_t start = 0;
  for (std::size_t end = 1; end <= std::max<std::size_t>(sum.size(), 1); ++end) {
    // A sign that follows another operator belongs to a number.
    const bool ends_term =
        end >= sum.size() || ((sum[end] == '+' || sum[end] == '-') &&
                              std::string_view("*+-").find(sum[end - 1]) == std::string::npos);
    if (!ends_term) continue;
    if (!add_term(std::string_view(sum).substr(start, end - start), formula)) {
      throw Error(
          fmt::format("PRIORITYF is {}.", quote(text)),
          fmt::format("Write a sum like 'APROCS - 2 * LOAD', of {}.", fmt::join(term_names.values, ", ")));
    }
    start = end;
  }
  return formula;
}

double node_priority(const Node& node, const Load& load) {
  if (!node.formula) return node.priority;
  const auto mebibytes = [](std::int64_t bytes) { return static_cast<double>(bytes >> 20); };
  const std::int64_t memory = node.memory.value_or(Bytes{}).count;
  // Where nothing measures the load average, each slot in use stands for one running process.
  const NodeFormula values = {{static_cast<double>((node.cores - load.slots).count),
                               static_cast<double>(node.cores.count),
                               mebibytes(memory - load.consumables[resource::memory]), mebibytes(memory),
                               node.load_average.value_or(static_cast<double>(load.slots.count)),
                               static_cast<double>(load.jobs), node.priority, node.speed}};
  return std::inner_product(values.values.begin(), values.values.end(), node.formula->values.begin(), 0.0);
}

}  // namespace berth
