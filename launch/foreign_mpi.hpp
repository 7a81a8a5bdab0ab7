#pragma once

#include "launch/rank_map.hpp"

namespace berth::launch {

// The command that runs the job on another MPI's launcher. Each rank starts as `berth agent rank`, which
// gives it its own node's grant.
Arguments foreign_command(const std::string& type, const RankMap& rank_map, const MpirunOptions& options);

[[noreturn]] void hand_over(const Arguments& command, const MpirunOptions& options);

// For a rank that cannot become its program. MPICH's launcher ends a job over a failed rank only if that rank
// has spoken PMI, and would otherwise leave the others in MPI_Init for ever. So this says PMI's first line.
void make_exit_end_the_job();

}  // namespace berth::launch
