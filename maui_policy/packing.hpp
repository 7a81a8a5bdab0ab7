#pragma once

#include <optional>
#include <span>

#include "maui_policy/resolved_request.hpp"

namespace berth {

struct Fit {
  std::optional<Placement> placement;
  // False if a search reached its limit, so that a placement, or one on fewer hosts, may have been missed.
  bool exhaustive = true;
};

// Puts the blocks on the fewest new hosts and, among equals, on the earliest candidates.
std::optional<Placement> pack_one_kind(const Kind& kind, std::span<const Candidate> candidates);

// The same for several kinds. That is bin packing, so the search has a limit.
Fit pack_mixed_kinds(std::span<const Kind> kinds, std::span<const Candidate> candidates);

}  // namespace berth
