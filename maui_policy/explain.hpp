#pragma once

#include <string>
#include <string_view>

#include "maui_policy/resolved_request.hpp"

namespace berth {

enum class Outcome {
  run,
  // It would fit with every node up and unused.
  wait,
  never
};

std::string_view to_string(Outcome outcome);

struct Decision {
  Outcome outcome;
  Placement placement;
  std::string reason;
  // For `never`: a request that would work.
  std::string advice;
};

// Places the request beside each node's own load, and says why it lands there, waits or can never run.
Decision decide(const Request& request, const Cluster& cluster, const SitePolicy& site);

std::string explain_placement(const Request& request, const Placement& placement, const SitePolicy& site);

// For a demand that does not fit the room that nodes have now.
std::string explain_wait(const Request& request, const Demand& demand, const Cluster& cluster,
                         const RoomOf& room_of);
// For one that does not fit when they are idle.
std::string explain_never(const Request& request, const Demand& demand, const Cluster& cluster);

}  // namespace berth
