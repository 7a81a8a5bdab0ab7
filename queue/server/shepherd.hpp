#pragma once

#include <optional>
#include <string>

#include "base/fd.hpp"
#include "base/process_tree.hpp"
#include "nodeagent/grant.hpp"
#include "nodeagent/job_container.hpp"
#include "queue/engines/embedded/home.hpp"
#include "queue/job.hpp"

// Each running job has a shepherd, as in Grid Engine: a process that does for one job what pbs_mom does for a
// node. It runs the script, measures it, enforces its limits, kills the processes that are left, and writes
// the job's outcome to the spool. If the server has gone, it also releases the job's grants. So jobs go on
// when the server stops. A SIGTERM to the shepherd cancels its job.
namespace berth::embedded {

struct JobOutcome {
  // This is false if the server died before it had saved the start. The script has then not run.
  bool began = true;
  int exit_status = 0;
  std::string comment;
  Seconds cpu_time{};
  Time time;
  Bytes memory;
  Bytes virtual_memory;
  // qrerun or preemption has ended the script, so the job goes back to the queue.
  bool must_rerun = false;
};

// A shepherd that has been started, but does not run the script until begin() is called. If `start_socket`
// closes first, the shepherd exits.
struct WaitingShepherd {
  ProcessIdentity process;
  Fd start_socket;

  void begin() const;
};

// `grant` is that of the job's first host. The shepherd keeps `pinned_cores` open, unless it is empty.
WaitingShepherd start_shepherd(const Home& home, const Job& job, JobSpec spec, const Grant& grant,
                               const Fd& pinned_cores);

// What the server writes to a shepherd's control FIFO, for qdel, qsig, qalter, qrerun and preemption.
struct ShepherdRequest {
  // After `stop_clock`, the job's walltime stands still until it gets SIGCONT.
  enum Action : std::int64_t { cancel, signal, walltime, rerun, stop_clock };
  Action action;
  // Depending on the action, the seconds of grace, a signal's number, or the seconds of walltime.
  std::int64_t value = 0;
};
// Does nothing if the shepherd is gone.
void tell_shepherd(const Home& home, JobKey job, ShepherdRequest request);

// Gives the shepherd the sentence with which to explain the next `cancel` or `rerun`.
void leave_reason(const Home& home, JobKey job, const std::string& reason);

// What a running job has used, as of its shepherd's last report.
ResourceUse read_use(const Home& home, JobKey job);
void note_use(Job& job, const ResourceUse& use);

// Returns nothing if the shepherd was killed before it wrote the outcome.
std::optional<JobOutcome> read_outcome(const Home& home, JobKey job);
// Returns when the outcome would survive a power cut.
void flush_outcome(const Home& home, JobKey job);

// The shepherd's own main function.
void run_shepherd(const Home& home, JobKey key);

}  // namespace berth::embedded
