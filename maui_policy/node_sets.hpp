#pragma once

// Maui's node sets, which keep a job on hosts that are alike, such as those on one switch.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace berth {

struct ResolvedRequest;
struct Node;

// The NODESET... parameters of maui.cfg, or one job's nodeset=.
struct NodeSetPolicy {
  // `one_of` and `first_of` keep a job within one set. `any_of` only keeps it off the nodes that are in none.
  enum class Selection { none, one_of, first_of, any_of };
  enum class Attribute { feature, proc_speed };
  // NODESETPRIORITYTYPE, which chooses among the sets that have room under `one_of`.
  enum class Priority { min_loss, best_resource, best_fit, worst_fit };

  Selection selection = Selection::none;
  Attribute attribute = Attribute::feature;
  // The features or speeds that each make a set. If this is empty, every one in the cluster does.
  std::vector<std::string> names;
  Priority priority = Priority::min_loss;
  // A set of one speed also has the nodes that are faster by at most this fraction.
  double tolerance = 0;

  // NOLINTNEXTLINE(readability-implicit-bool-conversion): it is in the code that the compiler writes.
  friend auto operator<=>(const NodeSetPolicy&, const NodeSetPolicy&) = default;
};

std::optional<NodeSetPolicy::Selection> parse_node_set_selection(std::string_view text);
std::optional<NodeSetPolicy::Attribute> parse_node_set_attribute(std::string_view text);

// Reads a job's nodeset=, such as "ONEOF:FEATURE:switch1:switch2".
NodeSetPolicy parse_node_set(std::string_view text);
std::string to_string(const NodeSetPolicy& policy);

// Keeps the request to the sets that the policy makes of this cluster.
void apply_node_sets(ResolvedRequest& resolved, const NodeSetPolicy& policy,
                     const std::vector<Node>& cluster);

}  // namespace berth
