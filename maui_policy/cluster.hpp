#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "maui_policy/policy.hpp"
#include "resources/memory_size.hpp"

namespace berth {

inline constexpr std::size_t most_nodes = 100'000;

// The adapter contexts that a job needs on each node if it spans nodes.
struct Fabric {
  Slots ranks_per_context;
  Contexts installed;
  // On units with an active port.
  Contexts usable;

  bool operator==(const Fabric&) const = default;
};

// What is taken on a node.
struct Load {
  Slots slots;
  Bytes memory;
  Contexts contexts;
  std::int64_t jobs = 0;
  // What is there will not share the node.
  bool closed = false;

  bool operator==(const Load&) const = default;
};

struct Node {
  std::string name;
  Slots cores{1};
  std::vector<std::string> properties;
  // LSF's "type" and "model".
  std::map<std::string, std::string> traits;
  // These three set no limit if absent.
  std::optional<Bytes> memory;
  std::optional<Fabric> fabric;
  std::optional<std::int64_t> most_jobs;
  Access access = Access::shared;

  bool up = true;
  // Taken by something whose end is not known. The scheduler's own jobs are in its Timeline.
  Load load;

  Slots free() const { return up && !load.closed && load.slots < cores ? cores - load.slots : Slots{}; }
  bool has(std::string_view property) const;
};

// In the order of the nodes file.
using Cluster = std::vector<Node>;
using NodeIndex = std::size_t;

struct Share {
  NodeIndex node;
  Slots slots;

  bool operator==(const Share&) const = default;
};

// One share for each host. The job's script runs on the first.
using Placement = std::vector<Share>;

// Whether the text can name a host or a property.
bool is_name(std::string_view text);

// Finds nodes by name, in any letter case. A domain may be left out on either side.
class NodeNames {
 public:
  explicit NodeNames(const Cluster& cluster);
  std::optional<NodeIndex> find(std::string_view name) const;

 private:
  std::unordered_map<std::string, NodeIndex> nodes_;
};

// Maui's host lists: ALL, or patterns separated by commas. A pattern is a node's name, or else a regular
// expression that matches a part of the name. Gives the nodes in the cluster's order.
std::vector<NodeIndex> nodes_matching(const Cluster& cluster, std::string_view patterns);

// The first few, for a message: "n1, n2 and 5 more".
std::string node_names(const Cluster& cluster, const std::vector<NodeIndex>& nodes);

}  // namespace berth
