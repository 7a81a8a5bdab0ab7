#pragma once

#include <optional>
#include <span>

#include "maui_policy/available_slots.hpp"

namespace berth {

struct Fit {
  std::optional<Placement> placement;
  // This is false if the search reached its limit. It may then have missed a placement, or one on fewer
  // hosts.
  bool exhaustive = true;
};

// Packs chunks of one size on the fewest new hosts. Among equally small placements it takes the earliest
// candidates.
std::optional<Placement> pack_one_spec(const ChunkSpec& spec, std::span<const Candidate> candidates);

// Packs chunks of several sizes or conditions. That is bin packing, so the search gives up after a limit.
Fit pack_mixed_specs(std::span<const ChunkSpec> chunk_specs, std::span<const Candidate> candidates);

}  // namespace berth
