#pragma once

#include <optional>
#include <string>

#include "base/fd.hpp"
#include "base/process_tree.hpp"
#include "nodeagent/grant.hpp"
#include "queue/engines/embedded/home.hpp"
#include "queue/job.hpp"

// Each running job has a shepherd: a process that runs its script, ends its strays, gives back its grants
// and writes down how it ended. So jobs go on when the server stops. SIGTERM to it cancels the job.
namespace berth::embedded {

struct Ending {
  // False if the server died before it had recorded the start. The script did not run.
  bool began = true;
  int exit_status = 0;
  std::string comment;
  Seconds cpu_time{};
  Time time;
};

// A shepherd that has not begun, and will not unless it is told to.
struct WaitingShepherd {
  ProcessIdentity process;
  Fd gate;

  void begin() const;
};

// `grant` is that of the job's first host. The shepherd keeps `pinned_cores` open, unless it is empty.
WaitingShepherd start_shepherd(const Home& home, const Job& job, JobSpec spec, const Grant& grant,
                               const Fd& pinned_cores);

struct Order {
  enum Verb : std::int64_t { cancel, signal, walltime };
  Verb verb;
  // Seconds of grace, a signal's number, or seconds of walltime.
  std::int64_t value;
};
// Does nothing if the shepherd is gone.
void tell_shepherd(const Home& home, JobKey job, Order order);

// Nothing if the shepherd was killed.
std::optional<Ending> read_ending(const Home& home, JobKey job);
// Returns when the ending would survive a power cut.
void flush_ending(const Home& home, JobKey job);

// The shepherd's own main function.
void run_shepherd(const Home& home, JobKey key);

}  // namespace berth::embedded
