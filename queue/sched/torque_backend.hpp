#pragma once

#include <functional>
#include <string>
#include <vector>

#include "maui_policy/schedule/backend.hpp"
#include "maui_policy/schedule/node_load.hpp"
#include "maui_policy/schedule/usage_rules.hpp"
#include "queue/sched/deferrals.hpp"
#include "queue/sched/early_signals.hpp"
#include "queue/sched/job_comments.hpp"
#include "queue/sched/job_starts.hpp"
#include "queue/sched/job_stops.hpp"
#include "queue/sched/schedule_loader.hpp"

namespace berth::torque {

// Turns the scheduler's decisions into calls to Torque's server, and tells the schedule what came of them.
class TorqueBackend final : SchedulerBackend {
 public:
  struct Handlers {
    std::function<void()> request_cycle;
    // A call has changed this job on the server.
    std::function<void(const std::string& job)> job_changed;
    std::function<void()> save_steering;
  };

  TorqueBackend(EventLoop& loop, const std::string& torque_prefix, ScheduleLoader& loader, Steering& steering,
                Handlers handlers);

  // Adds to a snapshot what the server does not know: the steering, and the calls that are under way.
  void amend(Snapshot& snapshot, Time now);
  // Brings the schedule in line with the amended snapshot, runs a cycle, and sets its calls going. Returns
  // when the next cycle is due.
  Time run_cycle(const Snapshot& snapshot, Time now);
  // For runjob. It throws if the job cannot start now.
  void force_start(JobKey job, const std::vector<std::string>& hosts, Time now);

 private:
  void start(JobKey job) override;
  void preempt(JobKey job, JobAction action, JobKey preemptor) override;
  void resume(JobKey job) override;

  TrackedSchedule& tracked() const { return loader_.tracked(); }
  void measure_nodes(const Snapshot& snapshot, Time now);
  void enforce_usage_rules(const Snapshot& snapshot, Time now);
  void make_calls();
  void start_finished(const Job& job, const CallResult& result);
  void stop_finished(const Job& job, std::optional<JobAction> action, bool succeeded);
  void undo_start(const Job& job);

  ScheduleLoader& loader_;
  Steering& steering_;
  Handlers handlers_;
  Deferrals deferrals_;
  NodeLoadMonitor loads_;
  UsageEnforcer enforcer_;
  ServerCalls calls_;
  JobStarts starts_;
  JobStops stops_;
  JobComments comments_{calls_};
  EarlySignals signals_{calls_};
};

}  // namespace berth::torque
