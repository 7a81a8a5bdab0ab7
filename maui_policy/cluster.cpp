#include "maui_policy/cluster.hpp"

#include <regex.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <memory>
#include <set>

#include "base/error.hpp"
#include "base/nesting.hpp"
#include "base/text.hpp"

namespace berth {
namespace {

// regcomp writes out each repetition, so a few nested ones take gigabytes. It also recurses on parentheses.
void check_pattern_cost(std::string_view pattern) {
  constexpr std::int64_t most_copies = 10'000;
  std::int64_t longest_run = 1;
  std::int64_t nested_runs = 1;
  int depth = 0;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    if (pattern[at] == '(') ++depth;
    if (pattern[at] == ')' && depth > 0) --depth;
    std::int64_t copies = pattern[at] == '+' ? 2 : 1;
    if (pattern[at] == '{') std::from_chars(pattern.data() + at + 1, pattern.data() + pattern.size(), copies);
    copies = std::clamp<std::int64_t>(copies, 1, most_copies + 1);
    if (at > 0 && std::string_view(")}+*?").find(pattern[at - 1]) != std::string_view::npos) {
      nested_runs *= copies;
    } else {
      longest_run = std::max(longest_run, copies);
    }
    if (longest_run * nested_runs > most_copies || depth > deepest_nesting) {
      throw Error(fmt::format("{} is past the limit of {} repetitions, or of {} levels of parentheses.",
                              quote(pattern), most_copies, deepest_nesting),
                  "Write several simple patterns, with commas between them.");
    }
  }
}

}  // namespace

bool Node::has(std::string_view property) const {
  return std::ranges::any_of(properties,
                             [&](const std::string& own) { return same_ignoring_case(own, property); });
}

std::string Node::partition() const {
  const auto trait = traits.find(partition_trait);
  return trait == traits.end() ? "default" : lower_case(trait->second);
}

bool Node::matches(const std::string& name, std::string_view value) const {
  const auto trait = traits.find(name);
  const auto is = [&](std::string_view wanted) {
    return trait != traits.end() && std::ranges::any_of(split(trait->second, ','), [&](std::string_view own) {
             return same_ignoring_case(own, wanted);
           });
  };
  if (same_ignoring_case(value, "true")) return has(name) || is("true");
  return same_ignoring_case(value, "false") ? !has(name) && !is("true") : is(value);
}

bool is_name(std::string_view text) {
  constexpr std::size_t longest = 127;  // What MPI_Get_processor_name can return.
  const auto allowed = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '-' || c == '.' || c == '_';
  };
  return !text.empty() && text.size() <= longest && text.front() != '-' && text.front() != '.' &&
         std::ranges::all_of(text, allowed);
}

NodeNames::NodeNames(const Cluster& cluster) {
  for (NodeIndex node = 0; node < cluster.size(); ++node) {
    const std::string name = lower_case(cluster[node].name);
    nodes_[name] = node;
    const auto dot = name.find('.');
    // "n1." stands for n1 in any domain.
    nodes_.emplace(dot == std::string::npos ? name + "." : name.substr(0, dot), node);
  }
}

std::optional<NodeIndex> NodeNames::find(std::string_view name) const {
  if (!is_name(name)) return std::nullopt;
  auto found = nodes_.find(lower_case(name));
  if (found == nodes_.end()) found = nodes_.find(lower_case(name.substr(0, name.find('.') + 1)));
  return found == nodes_.end() ? std::nullopt : std::optional(found->second);
}

std::vector<NodeIndex> nodes_matching(const Cluster& cluster, std::string_view patterns) {
  const NodeNames names(cluster);
  std::set<NodeIndex> found;
  for (const std::string_view pattern : split(patterns, ',')) {
    if (const auto exact = names.find(pattern)) {
      found.insert(*exact);
      continue;
    }
    const std::string text(same_ignoring_case(pattern, "ALL") ? "." : pattern);
    check_pattern_cost(text);
    regex_t expression{};
    if (text.empty() || ::regcomp(&expression, text.c_str(), REG_EXTENDED | REG_ICASE | REG_NOSUB) != 0)
      throw Error(fmt::format("{} is neither a node nor a regular expression.", quote(pattern)));
    const std::unique_ptr<regex_t, void (*)(regex_t*)> owner(&expression, ::regfree);
    for (NodeIndex node = 0; node < cluster.size(); ++node) {
      if (::regexec(&expression, cluster[node].name.c_str(), 0, nullptr, 0) == 0) found.insert(node);
    }
  }
  return {found.begin(), found.end()};
}

std::string node_names(const Cluster& cluster, const std::vector<NodeIndex>& nodes) {
  std::vector<std::string> names;
  names.reserve(nodes.size());
  for (const NodeIndex node : nodes) names.push_back(cluster[node].name);
  return listed(names);
}

}  // namespace berth
