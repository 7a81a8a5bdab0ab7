#pragma once

#include <algorithm>
#include <bitset>
#include <functional>

#include "maui_policy/resolved_request.hpp"

namespace berth {

// The slots that a node can give to one job.
struct AvailableSlots {
  Slots slots;
  // How many of those the job can use if it spans nodes, and therefore needs adapter contexts.
  Slots spanning;
  // What is free of the job's other resources. It is filled in only for a request that is not uniform: for
  // any other, `slots` already says how many chunks fit.
  Consumables consumables;

  // How many of the spec's chunks fit in these slots and resources.
  std::int64_t chunks_of(const ChunkSpec& spec) const {
    return std::min(slots / spec.size, spec.consumables.times_within(consumables));
  }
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
  // As in AvailableSlots.
  Consumables consumables;
};

}  // namespace berth
