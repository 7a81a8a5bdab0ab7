#pragma once

#include <optional>
#include <span>

#include "maui_policy/available_slots.hpp"

namespace berth {

// Places a request under EXACTNODE. It gives each chunk a host of its own whenever that is possible, and uses
// the earliest candidates that allow it.
std::optional<Placement> match_exactly(std::span<const ChunkSpec> chunk_specs,
                                       std::span<const Candidate> candidates);

}  // namespace berth
