#pragma once

#include "launch/rank_map.hpp"

namespace berth::launch {

// The command that runs the job on another MPI's launcher. Each rank starts as `berth agent rank`, which
// gives it its own node's grant.
Arguments foreign_command(const std::string& type, const RankMap& rank_map, const MpirunOptions& options);

// Names those of the options that the MPI type's line in the launcher table does not pass on.
void report_ignored(const std::vector<ForeignOption>& options, const Arguments& pattern,
                    std::string_view type);

[[noreturn]] void exec_foreign_launcher(const Arguments& command, const MpirunOptions& options);

// Called when `berth agent rank` cannot start the user's program. MPICH's launcher aborts a job after a rank
// has failed only if that rank has sent a PMI command. Otherwise the other ranks wait in MPI_Init for ever.
// So this function sends PMI's init command.
void make_exit_end_the_job();

}  // namespace berth::launch
