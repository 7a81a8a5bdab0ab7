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

inline constexpr std::size_t most_chunk_specs = 256;

// A chunk is a set of slots that must all be on one host, as in PBS Pro's select=. So nodes=3:ppn=4 asks for
// three chunks of four slots. A ChunkSpec counts all the chunks of a request that have the same size and
// conditions, and that name no host.
struct ChunkSpec {
  std::int64_t chunks = 0;
  Slots size;
  // Under EXACTPROC, the host must have exactly `size` cores.
  bool exact_cores = false;
  std::vector<std::string> properties;

  // Whether these chunks may use the node at all, however busy it is.
  bool suits(const Node& node) const;
};

// A request after its names have been looked up in one cluster, and one site's policy has been applied.
struct ResolvedRequest {
  MatchPolicy match;
  Access access = Access::shared;
  bool shares_contexts = true;
  Slots slots;
  Bytes memory_per_slot;
  // The hosts that the request names, with their slots.
  Placement named;
  std::vector<ChunkSpec> chunk_specs;
  // The nodes that the job may use. The set is empty if it may use all. `restrictions` describes, for
  // messages, each condition that has narrowed the set.
  NodeSet allowed;
  std::vector<std::string> restrictions;
  // For same= and mpi=, the number of each node's group. All the job's hosts must be in one group, which
  // means that they agree on the properties in `agreeing_on`. Both are empty if the hosts need not agree.
  std::vector<std::uint32_t> host_groups;
  std::vector<std::string> agreeing_on;
  // The job's MAXNODEPERJOB. The job waits until it fits on at most this many hosts.
  std::optional<std::int64_t> most_hosts;
  // Why no state of this cluster could satisfy the request, if resolving it has shown that. Otherwise empty.
  std::string why_impossible;

  void restrict_to(const NodeSet& nodes, std::string restriction);
  bool allows(NodeIndex node) const { return allowed.empty() || allowed[node]; }
  Slots ranks_per_context(const Fabric& fabric) const {
    return shares_contexts ? fabric.ranks_per_context : Slots{1};
  }
  Access access_on(const Node& node) const { return std::max(access, node.access); }
};

ResolvedRequest resolve(const Request& request, const Cluster& cluster, const PlacementPolicy& policy);

// The MPI type that the job gets, given any one of its hosts. It is empty if the job asked for none.
std::string mpi_type(const Request& request, const Node& node, const PlacementPolicy& policy);

// The slots that a node can give to one job.
struct AvailableSlots {
  Slots slots;
  // How many of those the job can use if it spans nodes, and therefore needs adapter contexts.
  Slots spanning;
};
using AvailableSlotsOn = std::function<AvailableSlots(NodeIndex)>;

// The slots that the node can give to the job while `load` is already on it.
AvailableSlots available_beside(const Load& load, const Cluster& cluster, NodeIndex node,
                                const ResolvedRequest& resolved);
// Counts the available slots beside each node's own load. The result refers to both arguments.
AvailableSlotsOn available_now(const Cluster& cluster, const ResolvedRequest& resolved);
// Counts the available slots as if every node and link were up and unused.
AvailableSlotsOn available_when_idle(const Cluster& cluster, const ResolvedRequest& resolved);

// A node that can take at least one of the job's chunks.
struct Candidate {
  NodeIndex node;
  Slots available;
  // Bit N is set if a chunk of the request's Nth ChunkSpec fits here.
  std::bitset<most_chunk_specs> chunk_specs;
  // The request also names this node, so putting a chunk here adds no host to the job.
  bool in_use = false;
};

}  // namespace berth
