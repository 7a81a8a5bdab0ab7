#pragma once

#include <optional>

#include "launch/protocol/messages.hpp"
#include "nodeagent/grant.hpp"

namespace berth {

// The port counters, summed over the grant's units or else all, and the driver's statistics. What the node
// does not show is left out.
launch::Done read_adapter_figures(const std::optional<Grant>& grant);

launch::Done growth(const launch::Done& before, const launch::Done& after);

}  // namespace berth
