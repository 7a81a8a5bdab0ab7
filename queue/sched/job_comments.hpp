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

  // Replaces the comments that are not written yet. False if there were too many jobs to go through at once.
  bool renew(const Mirror& mirror, const Survey& survey, Time now);
  void send_next();

 private:
  ServerCalls& calls_;
  std::deque<JobCall> unsent_;
  bool is_sending_ = false;
};

// Whether a reason should replace a comment of this age. Some hold a time that changes with every cycle, and
// the server writes a job to disk for each change.
bool is_news(std::string reason, std::string comment, Seconds age);

}  // namespace berth::torque
