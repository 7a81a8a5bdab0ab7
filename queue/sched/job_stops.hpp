#pragma once

#include <functional>
#include <map>
#include <string>

#include "queue/engines/torque/scheduler_state.hpp"
#include "queue/sched/server_calls.hpp"

namespace berth::torque {

// Has the server requeue, cancel, suspend and resume running jobs, for preemption and for
// RESOURCELIMITPOLICY.
class JobStops {
 public:
  struct Handlers {
    // The server has answered. The action is absent for a resumption.
    std::function<void(const Job&, std::optional<JobAction>, bool succeeded)> finished;
    // The suspensions have changed, and must be saved before this returns.
    std::function<void()> save;
  };

  JobStops(ServerCalls& calls, std::map<JobKey, Suspension>& suspensions, Handlers handlers)
      : calls_(calls), suspensions_(suspensions), handlers_(std::move(handlers)) {}

  // `why` becomes the job's comment. Only a job that is `preempted` is ever resumed by the scheduler.
  void stop(const Job& job, JobAction action, const std::string& why, bool preempted);
  void resume(const Job& job);
  // Sends the calls that can go now.
  void send_ready();

  // Forgets the suspensions of jobs that have ended, and ends those of jobs that run again.
  void update(const Snapshot& snapshot, Time now);
  // Shows the jobs that are about to resume as running, so that no cycle resumes them twice.
  void amend(Snapshot& snapshot) const;

 private:
  struct Call {
    Job job;
    std::optional<JobAction> action;
    std::string comment;
    Time decided;
    bool is_sent = false;
  };

  void finish(JobKey key, const CallResult& result);
  void end_suspension(JobKey key, Time time);

  ServerCalls& calls_;
  std::map<JobKey, Suspension>& suspensions_;
  Handlers handlers_;
  // Those for one job are made in order.
  std::multimap<JobKey, Call> pending_;
};

}  // namespace berth::torque
