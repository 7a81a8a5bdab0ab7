#include "maui_policy/node_sets.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "maui_policy/resolved_request.hpp"

namespace berth {
namespace {

// These are in the order of their enums.
constexpr auto selection_names = std::to_array<std::string_view>({"NONE", "ONEOF", "FIRSTOF", "ANYOF"});
constexpr auto attribute_names = std::to_array<std::string_view>({"FEATURE", "PROCSPEED"});

constexpr std::size_t most_sets_of_a_job = 64;

// Every feature of the cluster in the order of the nodes file, or every speed from the highest down.
std::vector<std::string> all_set_names(NodeSetPolicy::Attribute attribute, const Cluster& cluster) {
  std::vector<std::string> names;
  std::set<std::string> features;
  std::set<std::int64_t, std::greater<>> speeds;
  for (const Node& node : cluster) {
    if (attribute == NodeSetPolicy::Attribute::proc_speed) {
      if (node.proc_speed > 0) speeds.insert(node.proc_speed);
      continue;
    }
    for (const std::string& property : node.properties) {
      if (features.insert(lower_case(property)).second) names.push_back(property);
    }
  }
  for (const std::int64_t speed : speeds) names.push_back(std::to_string(speed));
  return names;
}

NodeSet members_of(const std::string& name, const NodeSetPolicy& policy, const Cluster& cluster) {
  if (policy.attribute == NodeSetPolicy::Attribute::feature) return nodes_with(cluster, name);
  const double slowest = parse_number(name).value_or(-1);
  NodeSet nodes(cluster.size());
  for (NodeIndex node = 0; node < cluster.size(); ++node) {
    const auto speed = static_cast<double>(cluster[node].proc_speed);
    nodes[node] = speed >= slowest && speed <= slowest * (1 + policy.tolerance);
  }
  return nodes;
}

}  // namespace

std::optional<NodeSetPolicy::Selection> parse_node_set_selection(std::string_view text) {
  return find_enum<NodeSetPolicy::Selection>(selection_names, text == "[NONE]" ? "NONE" : text);
}

std::optional<NodeSetPolicy::Attribute> parse_node_set_attribute(std::string_view text) {
  return find_enum<NodeSetPolicy::Attribute>(attribute_names, text);
}

NodeSetPolicy parse_node_set(std::string_view text) {
  const auto fields = split(text, ':');
  const auto selection = parse_node_set_selection(fields.front());
  const auto attribute = fields.size() > 1 ? parse_node_set_attribute(fields[1]) : std::nullopt;
  if (!selection || selection == NodeSetPolicy::Selection::none || !attribute ||
      fields.size() > 2 + most_sets_of_a_job || !std::ranges::all_of(fields, is_name)) {
    throw Error(fmt::format("nodeset is {}.", quote(text)),
                "Join with colons ONEOF, FIRSTOF or ANYOF; FEATURE or PROCSPEED; and the sets, as in "
                "nodeset=ONEOF:FEATURE:switch1:switch2.");
  }
  return {*selection, *attribute, {fields.begin() + 2, fields.end()}};
}

std::string to_string(const NodeSetPolicy& policy) {
  return fmt::format("{}:{}{}{}", selection_names.at(static_cast<std::size_t>(policy.selection)),
                     attribute_names.at(static_cast<std::size_t>(policy.attribute)),
                     policy.names.empty() ? "" : ":", fmt::join(policy.names, ":"));
}

void apply_node_sets(ResolvedRequest& resolved, const NodeSetPolicy& policy, const Cluster& cluster) {
  using Selection = NodeSetPolicy::Selection;
  using Priority = NodeSetPolicy::Priority;
  if (policy.selection == Selection::none) return;
  const std::vector<std::string> names =
      policy.names.empty() ? all_set_names(policy.attribute, cluster) : policy.names;
  if (names.empty()) return;

  std::vector<NodeSet> sets;
  NodeSet in_any(cluster.size());
  for (const std::string& name : names) in_any |= sets.emplace_back(members_of(name, policy, cluster));
  if (!in_any.all()) resolved.restrict_to(in_any, "a place in the node set " + listed(names, "or"));
  if (policy.selection == Selection::any_of) return;

  const Priority priority =
      policy.selection == Selection::first_of ? Priority::best_resource : policy.priority;
  // No set of features loses more than another, and Maui then takes the last that has room.
  if (priority == Priority::min_loss) std::ranges::reverse(sets);
  resolved.node_sets = {std::move(sets), priority, listed(names, "or")};
}

}  // namespace berth
