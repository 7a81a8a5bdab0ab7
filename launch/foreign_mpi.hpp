#pragma once

#include "launch/rank_map.hpp"

namespace berth::launch {

// The command that runs the job on another MPI's launcher. Each rank starts as `berth agent rank`, which
// gives it its own node's grant.
Arguments foreign_command(const std::string& type, const RankMap& rank_map, const MpirunOptions& options);

[[noreturn]] void hand_over(const Arguments& command, const MpirunOptions& options);

}  // namespace berth::launch
