#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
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
  // The values that the host must match.
  std::map<std::string, std::string> traits;
  // What each chunk takes. It is empty for a uniform request.
  Consumables consumables;
  // The job's script must run on a host that has one of these chunks.
  bool is_first = false;

  // Whether these chunks may use the node at all, however busy it is.
  bool suits(const Node& node) const;
};

// A consumable resource that a job takes on its hosts.
struct Need {
  std::string resource;
  bool is_size = false;
  // The job takes at least `amount` for every `slots` slots.
  std::int64_t amount = 0;
  Slots slots{1};
  // What the job takes on all its hosts together.
  std::int64_t total = 0;

  // What that many slots take, at least.
  std::int64_t amount_for(Slots on_host) const {
    const __int128_t share = static_cast<__int128_t>(amount) * on_host.count / slots.count;
    return static_cast<std::int64_t>(std::min<__int128_t>(share, Consumables::unlimited));
  }
  // The most slots, up to `limit`, that the job could use on a host where that much is free.
  Slots slots_within(std::int64_t free, Slots limit) const {
    const __int128_t supply = static_cast<__int128_t>(free) * slots.count;
    if (amount == 0 || supply >= static_cast<__int128_t>(amount) * limit.count) return limit;
    return {static_cast<std::int64_t>(supply / amount)};
  }
};

// A resource of the whole cluster that a job takes, such as a licence.
struct GlobalNeed {
  std::string resource;
  std::int64_t amount = 0;
  // How much the cluster has.
  std::int64_t capacity = 0;
};

// The node sets of which one must hold all of a job's hosts.
struct NodeSetChoice {
  // These are in order of preference, unless `priority` prefers by room.
  std::vector<NodeSet> sets;
  NodeSetPolicy::Priority priority = NodeSetPolicy::Priority::min_loss;
  // Their names, for messages.
  std::string names;
};

// A request after its names have been looked up in one cluster, and one site's policy has been applied.
struct ResolvedRequest {
  MatchPolicy match;
  Access access = Access::shared;
  bool shares_contexts = true;
  Slots slots;
  // The consumable resources that any of the chunks takes.
  std::vector<Need> needs;
  // A request is uniform if every chunk takes each resource in the same proportion to its slots, as with one
  // kind of chunk, or with pmem=. A count of slots then says all, and the packers need see nothing else.
  bool is_uniform = true;
  std::vector<GlobalNeed> global_needs;
  // The hosts that the request names, with their slots.
  Placement named;
  std::vector<ChunkSpec> chunk_specs;
  // The nodes that the job may use. The set is empty if it may use all. `restrictions` describes, for
  // messages, each condition that has narrowed the set.
  NodeSet allowed;
  std::vector<std::string> restrictions;
  // PDEF: the job tries these nodes first. The set is empty if it has no such preference.
  NodeSet preferred;
  NodeSetChoice node_sets;
  // For partitions, same= and mpi=, the number of each node's group. All the job's hosts must be in one
  // group, which means that they agree on the properties in `agreeing_on`. Both are empty if the hosts need
  // not agree.
  std::vector<std::uint32_t> host_groups;
  std::vector<std::string> agreeing_on;
  // The job's MAXNODEPERJOB. The job waits until it fits on at most this many hosts.
  std::optional<std::int64_t> most_hosts;
  // For advres=: which of the schedule's reservations must be active when the job starts.
  std::optional<std::size_t> reservation;
  // Why no state of this cluster could satisfy the request, if resolving it has shown that. Otherwise empty.
  std::string why_impossible;

  // Adds to `taken` the resources that it lacks, in proportion to that many slots. For a uniform request that
  // is what those slots take, and for any other it is the least.
  void fill_in(Consumables& taken, Slots on_host) const;
  // What the job takes of one resource, on all its hosts or from the whole cluster.
  std::int64_t total(std::string_view resource) const;
  void restrict_to(const NodeSet& nodes, std::string restriction);
  bool allows(NodeIndex node) const { return allowed.empty() || allowed[node]; }
  Slots ranks_per_context(const Fabric& fabric) const {
    return shares_contexts ? fabric.ranks_per_context : Slots{1};
  }
  Access access_on(const Node& node) const { return std::max(access, node.access); }
};

ResolvedRequest resolve(const Request& request, const Cluster& cluster, const PlacementPolicy& policy);

// The nodes of these partitions, whose names are in lower case.
NodeSet nodes_in(const std::set<std::string>& partitions, const Cluster& cluster);

// The MPI type that the job gets, given any one of its hosts. It is empty if the job asked for none.
std::string mpi_type(const Request& request, const Node& node, const PlacementPolicy& policy);

}  // namespace berth
