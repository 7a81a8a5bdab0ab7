#pragma once

#include "launch/plan.hpp"

namespace berth::launch {

// Runs the job through a launcher on each node, and ends them all if a rank fails. Returns the exit
// status of the first failure, or 0. Nothing that it started outlives the call.
int supervise(const Plan& plan, const Settings& settings);

}  // namespace berth::launch
