#pragma once

#include "queue/job.hpp"

namespace berth::cli {

// Torque and PBS Pro give a few of qstat's options and letters different meanings. All else that either has
// works under both.
enum class Dialect { torque, pbs_pro };

// Reads BERTH_DIALECT, which is torque by default.
Dialect chosen_dialect();

// PBS Pro has F for a finished job, X for a finished member of an array, and B for an array that has begun.
char state_letter(const Job& job, Dialect dialect);

}  // namespace berth::cli
