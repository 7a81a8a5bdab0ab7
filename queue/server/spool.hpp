#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "nodeagent/job_container.hpp"
#include "queue/engines/embedded/home.hpp"
#include "queue/job.hpp"

// The server and a job's shepherd talk through the files in the job's spool directory, so that each can do
// without the other for a while.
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

// What the server writes to a shepherd's control FIFO, for qdel, qsig, qalter, qrerun and preemption.
struct ShepherdRequest {
  // After `stop_clock`, the job's walltime stands still until it gets SIGCONT.
  enum Action : std::int64_t { cancel, signal, walltime, rerun, stop_clock };
  Action action;
  // Depending on the action, the seconds of grace, a signal's number, or the seconds of walltime.
  std::int64_t value = 0;
};

std::filesystem::path script_file(const Home& home, JobKey job);
// On the shared queue, this holds the job's copies of its grants.
std::filesystem::path grant_directory(const Home& home, JobKey job);

// Removes what an earlier run of the job has left, and returns the shepherd's end of a new control FIFO.
Fd reset_spool(const Home& home, JobKey job);
// Does nothing if the shepherd is gone.
void tell_shepherd(const Home& home, JobKey job, ShepherdRequest request);

// Gives the shepherd the sentence with which to explain the next `cancel` or `rerun`.
void leave_reason(const Home& home, JobKey job, const std::string& reason);
std::optional<std::string> read_reason(const Home& home, JobKey job);

// What a running job has used, as of its shepherd's last report.
void write_use(const Home& home, JobKey job, const ResourceUse& use);
ResourceUse read_use(const Home& home, JobKey job);
void note_use(Job& job, const ResourceUse& use);

// Retries until the disk has space. Otherwise a full disk would make the job count as lost.
void write_outcome(const Home& home, JobKey job, const JobOutcome& outcome);
// Returns nothing if the shepherd was killed before it wrote the outcome.
std::optional<JobOutcome> read_outcome(const Home& home, JobKey job);
// Returns when the outcome would survive a power cut.
void flush_outcome(const Home& home, JobKey job);

}  // namespace berth::embedded
