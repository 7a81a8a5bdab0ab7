#pragma once

#include <string>
#include <string_view>

#include "maui_policy/available_slots.hpp"

namespace berth {

enum class Outcome {
  run,
  // The job does not fit now, but would if every node were up and unused.
  wait,
  never
};

std::string_view to_string(Outcome outcome);

struct Decision {
  Outcome outcome;
  Placement placement;
  std::string reason;
  // If the outcome is `never`, a sentence that suggests a request that would work.
  std::string suggestion;
};

// Places the request beside each node's own load, and says why it lands there, waits or can never run.
Decision decide(const Request& request, const Cluster& cluster, const PlacementPolicy& policy);

std::string explain_placement(const Request& request, const Placement& placement,
                              const PlacementPolicy& policy);

// Says why a request does not fit in the slots that are available now.
std::string explain_wait(const Request& request, const ResolvedRequest& resolved, const Cluster& cluster,
                         const AvailableSlotsOn& available_on);
// Says why a request does not fit even when every node is idle.
std::string explain_never(const Request& request, const ResolvedRequest& resolved, const Cluster& cluster);

}  // namespace berth
