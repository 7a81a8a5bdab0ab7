#pragma once

#include <optional>

#include "launch/protocol/messages.hpp"
#include "nodeagent/grant.hpp"

namespace berth::launch {

// Reads the driver's statistics, and the port counters summed over the grant's units. Without a grant, it
// sums over all units. A counter that the node does not show is left out.
AdapterCounters read_adapter_counters(const std::optional<Grant>& grant);

AdapterCounters counter_growth(const AdapterCounters& before, const AdapterCounters& after);

}  // namespace berth::launch
