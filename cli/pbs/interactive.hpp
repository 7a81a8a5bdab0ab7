#pragma once

#include "queue/engine.hpp"

namespace berth::cli {

// Submits the job with a terminal of its own, and carries input and output until it ends. Gives qsub's exit
// status, which is 0 if the job started.
int run_interactive(JobControlEngine& engine, JobSpec spec);

}  // namespace berth::cli
