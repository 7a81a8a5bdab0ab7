#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "maui_policy/node_priority.hpp"
#include "maui_policy/policy.hpp"
#include "resources/consumables.hpp"
#include "resources/memory_size.hpp"

namespace berth {

inline constexpr std::size_t most_nodes = 100'000;

// A node's adapter contexts. A job that spans nodes needs some on each of its hosts.
struct Fabric {
  Slots ranks_per_context;
  Contexts installed;
  // The contexts of the adapters that have an active port.
  Contexts usable;

  bool operator==(const Fabric&) const = default;
};

// The resources that are in use on a node. This has nothing to do with the load average.
struct Load {
  Slots slots;
  Consumables consumables;
  Contexts contexts;
  std::int64_t jobs = 0;
  // Something on the node will not share it, so no other job may start there.
  bool exclusive = false;

  bool operator==(const Load&) const = default;
};

// What a node's processes take beyond what its jobs were given, as far as the site's policy counts that.
struct Overload {
  Slots slots;
  Bytes memory;

  bool operator==(const Overload&) const = default;
};

// A node's partition is one of its traits. A node without that trait is in the partition DEFAULT.
inline constexpr const char* partition_trait = "partition";

struct Node {
  std::string name;
  Slots cores{1};
  std::vector<std::string> properties;
  // The values that a request can match, by names in lower case: each NAME=VALUE of the nodes file, and LSF's
  // "type" and "model". A value with commas is a list.
  std::map<std::string, std::string> traits;
  // Where one of these three is absent, it sets no limit.
  std::optional<Bytes> memory;
  std::optional<Fabric> fabric;
  std::optional<std::int64_t> most_jobs;
  Access access = Access::shared;
  // Its GPUs, and the amounts of the site's own resources.
  Consumables consumables;

  bool up = true;
  // What is in use by work that the scheduler does not know, and whose end it cannot foresee. The scheduler's
  // own jobs are in its Timeline instead.
  Load load;
  // No job may start on this part of the node. The scheduler expects it back when the node's last running job
  // ends, since those jobs are the likely cause.
  Overload overload;
  // This is absent where nothing measures it, as on virtual nodes.
  std::optional<double> load_average;

  // NODECFG's MAXLOAD, PRIORITY, PRIORITYF, SPEED and PROCSPEED.
  std::optional<double> max_load;
  double priority = 0;
  std::optional<NodeFormula> formula;
  double speed = 1;
  std::int64_t proc_speed = 0;

  // The name is in lower case.
  std::string partition() const;
  Slots free() const { return up && !load.exclusive && load.slots < cores ? cores - load.slots : Slots{}; }
  bool has(std::string_view property) const;
  // Whether the trait has that value, in any letter case. "true" and "false" also test for a property.
  bool matches(const std::string& name, std::string_view value) const;
  // How much of a consumable resource it has in all.
  std::int64_t capacity(std::string_view name) const {
    if (name == resource::memory) return memory ? memory->count : Consumables::unlimited;
    return name == resource::ranks ? Consumables::unlimited : consumables[name];
  }
};

// All the nodes, in the order of the nodes file.
using Cluster = std::vector<Node>;
using NodeIndex = std::size_t;

// A number of slots on one node.
struct HostSlots {
  NodeIndex node;
  Slots slots;
  // What the job's chunks take there. It is empty for a uniform request; see ResolvedRequest.
  Consumables consumables;

  bool operator==(const HostSlots&) const = default;
};

// The hosts of a job, each once, with their slots. The job's script runs on the first host.
using Placement = std::vector<HostSlots>;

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

// Names the first few of these nodes for a message, as in "n1, n2 and 5 more".
std::string node_names(const Cluster& cluster, const std::vector<NodeIndex>& nodes);

}  // namespace berth
