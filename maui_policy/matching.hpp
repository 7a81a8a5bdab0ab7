#pragma once

#include <optional>
#include <span>

#include "maui_policy/resolved_request.hpp"

namespace berth {

// EXACTNODE: gives each block a host of its own, if that is possible at all, and takes the earliest
// candidates that allow it.
std::optional<Placement> match_exactly(std::span<const Kind> kinds, std::span<const Candidate> candidates);

}  // namespace berth
