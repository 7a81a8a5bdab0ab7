#include "jdl/spelling.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "base/text.hpp"

namespace berth::jdl {
namespace {

struct Parallel {
  std::string_view name;
  // What other systems call it, in lower case.
  std::string_view aliases;
};
constexpr auto parallel_attributes = std::to_array<Parallel>({
    {"CpuNumber", "cpus ncpus numcpus cpucount numberofcpus cores corenumber procs np"},
    {"HostNumber", "nodes hosts numnodes numhosts nodecount numberofnodes"},
    {"NodeNumber", ""},
    {"PPN", "ppns pnn npp cpuspernode corespernode procspernode"},
    {"SMPGranularity", "smp granularity"},
    {"WholeNodes", "exclusive"},
    {"CERequirements", ""},
});
// Real JDL attributes that are spelt much like those, and so must not get a warning.
constexpr std::array<std::string_view, 3> near_neighbours = {"GPUNumber", "MICNumber", "Requirements"};

std::size_t edits_between(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t at = 1; at < row.size(); ++at) {
      const std::size_t best =
          std::min({row[at] + 1, row[at - 1] + 1, diagonal + (letter == b[at - 1] ? 0 : 1)});
      diagonal = std::exchange(row[at], best);
    }
  }
  return row.back();
}

// The attribute that this name was probably meant to be. It is empty if the name resembles none, or is
// correct.
std::string_view likely_meant(const std::string& written) {
  constexpr std::size_t most_edits = 2;
  constexpr std::size_t longest_name = 20;
  const auto is_it = [&](const Parallel& each) { return same_ignoring_case(each.name, written); };
  if (written.size() > longest_name || find_name(near_neighbours, written) ||
      std::ranges::any_of(parallel_attributes, is_it))
    return {};
  std::string name = lower_case(written);
  std::erase(name, '_');
  const auto distance = [&](const Parallel& each) -> std::size_t {
    if (std::ranges::count(words(each.aliases), name) > 0) return 0;
    if (name.size() + most_edits < each.name.size()) return most_edits + 1;
    // Any two short words differ in only a few letters, so short names must match more closely.
    return edits_between(name, lower_case(each.name)) * (each.name.size() > 3 ? 1 : most_edits + 1);
  };
  const Parallel& closest = *std::ranges::min_element(parallel_attributes, {}, distance);
  const std::size_t edits = distance(closest);
  return edits <= most_edits && edits <= edits_between(name, "requirements") ? closest.name : "";
}

}  // namespace

std::vector<std::string> spelling_warnings(const Document& document) {
  constexpr std::size_t most_warnings = 20;
  std::vector<std::string> warnings;
  for (const Expression& value : document.attributes()) {
    const bool holds_jobs = value.kind == Expression::Kind::ad || value.kind == Expression::Kind::list;
    const std::string_view meant =
        holds_jobs || warnings.size() == most_warnings ? "" : likely_meant(value.label);
    if (meant.empty()) continue;
    warnings.push_back(fmt::format("{}: {} has no effect. Did you mean {}?",
                                   document.source().place(value.label_begin), quote(value.label), meant));
  }
  return warnings;
}

}  // namespace berth::jdl
