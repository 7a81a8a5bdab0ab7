#pragma once

#include <optional>

#include "maui_policy/schedule/availability.hpp"

namespace berth {

struct PossibleStart {
  Time start;
  Placement placement;
};

// Finds the first time at which the job fits, if every job uses its whole walltime. It returns nothing if the
// job would never fit.
std::optional<PossibleStart> earliest_start(const Timeline& timeline, const PendingJobView& pending,
                                            Time now);

}  // namespace berth
