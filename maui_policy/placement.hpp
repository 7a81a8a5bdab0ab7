#pragma once

#include <span>
#include <vector>

#include "maui_policy/packing.hpp"
#include "maui_policy/resolved_request.hpp"

namespace berth {

struct Offer {
  NodeIndex node;
  Room room;
};

// All nodes, the allocation policy's favourite first.
std::vector<NodeIndex> preference_order(const Cluster& cluster, AllocationPolicy allocation);

// Where the demand lands, among offers in order of preference. One list always gives one answer.
Fit fit(const Demand& demand, const Cluster& cluster, std::span<const Offer> offers);

// The same among all nodes.
Fit fit(const Demand& demand, const Cluster& cluster, AllocationPolicy allocation, const RoomOf& room_of);

// Whether it would fit with every node up and unused.
bool fits_when_idle(const Demand& demand, const Cluster& cluster);

}  // namespace berth
