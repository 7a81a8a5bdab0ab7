#pragma once

#include <deque>

#include "queue/engines/torque/tracked_schedule.hpp"
#include "queue/sched/server_calls.hpp"

namespace berth::torque {

// Writes each waiting job's reason into its comment, where Torque's own qstat shows it. It makes one call at
// a time, which leaves the server's other threads to the starts.
class JobComments {
 public:
  explicit JobComments(ServerCalls& calls) : calls_(calls) {}

  // Works out the comments afresh, in place of those that are not written yet. Returns false if it ran out of
  // time before it had gone through all the jobs.
  bool renew(const TrackedSchedule& tracked, const Snapshot& snapshot, Time now);
  void send_next();

 private:
  ServerCalls& calls_;
  std::deque<JobCall> unsent_;
  bool is_sending_ = false;
};

// Whether a reason should replace a comment of this age. Some reasons hold a time that changes with every
// cycle, and the server writes a job to disk for each change. So within a minute, changed digits do not
// count.
bool is_worth_writing(const std::string& reason, const std::string& comment, Seconds age);

}  // namespace berth::torque
