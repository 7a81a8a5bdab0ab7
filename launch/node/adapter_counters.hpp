#pragma once

#include <optional>

#include "launch/protocol/messages.hpp"
#include "nodeagent/grant.hpp"

namespace berth::launch {

// The port counters, summed over the grant's units or else all, and the driver's statistics. What the node
// does not show is left out.
Done read_adapter_figures(const std::optional<Grant>& grant);

Done growth(const Done& before, const Done& after);

}  // namespace berth::launch
