#pragma once

#include <map>
#include <string>

#include "queue/engines/torque/snapshot.hpp"

namespace berth::torque {

// Defers the jobs whose start the server has refused, or that a node has sent back, as Maui's DEFERTIME does.
// Each deferral of a job lasts twice as long as the one before. So a job that keeps failing is not retried in
// a tight loop, and does not hold up the others.
class Deferrals {
 public:
  void add(const Job& job, const std::string& cause, Time now);
  // Defers the jobs that are back in the queue after a start, and forgets the jobs that have gone.
  void update(const Snapshot& snapshot, Time now);

  // The reason for each job that is deferred now.
  std::map<JobKey, std::string> reasons(Time now) const;
  // When the next deferral ends, or `forever`.
  Time next_end(Time now) const;

  // The job is about to be requeued on purpose, so its return is no reason to defer it.
  void excuse(JobKey job) { deferrals_[job].is_excused = true; }

 private:
  struct Deferral {
    // The scheduler itself is sending the job back to the queue.
    bool is_excused = false;
    Seconds delay{1};
    Time until;
    std::string cause;
    // The server's start_count for the job when it was last seen in the queue.
    std::int64_t starts = 0;
  };
  std::map<JobKey, Deferral> deferrals_;
};

}  // namespace berth::torque
