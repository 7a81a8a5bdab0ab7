#pragma once

#include <bitset>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "maui_policy/cluster.hpp"
#include "maui_policy/features.hpp"
#include "maui_policy/request.hpp"

namespace berth {

inline constexpr std::size_t most_kinds = 256;

// All the unnamed parts of a request that ask the same of a host: so many blocks of one size.
struct Kind {
  std::int64_t blocks = 0;
  Slots size;
  // EXACTPROC: the host must have exactly `size` cores.
  bool exact_cores = false;
  std::vector<std::string> properties;

  // Whether it may use this node, however busy the node is.
  bool suits(const Node& node) const;
};

// A request in the terms of one cluster and one policy.
struct Demand {
  MatchPolicy match;
  Access access = Access::shared;
  bool shares_contexts = true;
  Slots slots;
  Bytes memory_per_slot;
  Placement named;
  std::vector<Kind> kinds;
  // Empty if every node is allowed. `restrictions` says in words what narrowed it.
  NodeSet allowed;
  std::vector<std::string> restrictions;
  // For each node, a number. The job's hosts must all have the same. Empty if they need not agree.
  std::vector<std::uint32_t> host_groups;
  std::vector<std::string> agreeing_on;
  // The job's MAXNODEPERJOB. The job waits until it fits on at most this many hosts.
  std::optional<std::int64_t> most_hosts;
  // If not empty, what rules the request out for good.
  std::string obstacle;

  void restrict_to(const NodeSet& nodes, std::string restriction);
  bool allows(NodeIndex node) const { return allowed.empty() || allowed[node]; }
  Slots ranks_per_context(const Fabric& fabric) const {
    return shares_contexts ? fabric.ranks_per_context : Slots{1};
  }
  Access access_on(const Node& node) const { return std::max(access, node.access); }
};

Demand resolve(const Request& request, const Cluster& cluster, const SitePolicy& site);

// The MPI that a job gets on this node, which may be any of its hosts. Empty if it asked for none.
std::string mpi_type(const Request& request, const Node& node, const SitePolicy& site);

// The slots that a node can give to one job.
struct Room {
  Slots slots;
  // If the job spans nodes, and so needs contexts.
  Slots spanning;
};
using RoomOf = std::function<Room(NodeIndex)>;

Room room_beside(const Load& load, const Cluster& cluster, NodeIndex node, const Demand& demand);
// Beside each node's own load.
RoomOf room_now(const Cluster& cluster, const Demand& demand);
// With every node and link up, and unused.
RoomOf room_when_idle(const Cluster& cluster, const Demand& demand);

// A host that can take at least one block.
struct Candidate {
  NodeIndex node;
  Slots room;
  std::bitset<most_kinds> kinds;
  // The job has a named share here, so using it adds no host.
  bool in_use = false;
};

}  // namespace berth
