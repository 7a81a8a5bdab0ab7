#pragma once

#include <optional>
#include <string>

#include "nodeagent/job_cgroup.hpp"
#include "queue/engines/embedded/home.hpp"

// Each running job has a shepherd, as in Grid Engine: a process that does for one job what pbs_mom does for a
// node. It runs the script, measures it, enforces its limits, kills the processes that are left, and writes
// the job's outcome to the spool (spool.hpp). So jobs go on when the server stops. A SIGTERM to the shepherd
// cancels its job.
//
// On the shared queue, a shepherd's effective user is the job's, so it opens the job's files with that user's
// rights alone. Its real user is the server's, so the job's user can neither signal nor trace it.
namespace berth::embedded {

// The descriptors that a shepherd starts with (shepherd_launch.hpp). Those that are not listed hold locks.
namespace shepherd_descriptor {
// The server writes a byte to this once it has saved the job's start.
inline constexpr int start = 0;
inline constexpr int control = 4;
inline constexpr int job_data = 5;
}  // namespace shepherd_descriptor

// What the shared queue's starter has prepared for a shepherd while it was still root.
struct Preparation {
  std::optional<JobCgroup> cgroup;
  // If this is not empty, the job cannot start, and this is why.
  std::string fault;
};

// The shepherd's own main function.
void run_shepherd(const Home& home, JobKey key, Preparation preparation = {});

}  // namespace berth::embedded
