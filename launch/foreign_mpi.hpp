#pragma once

#include "launch/plan.hpp"

namespace berth::launch {

// The command that runs the job on another MPI's launcher. Each rank starts as `berth agent rank`, which
// gives it its own node's grant.
Arguments foreign_command(const std::string& type, const Plan& plan, const Settings& settings);

[[noreturn]] void hand_over(const Arguments& command, const Settings& settings);

}  // namespace berth::launch
