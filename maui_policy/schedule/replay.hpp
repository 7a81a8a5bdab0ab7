#pragma once

#include <functional>
#include <span>

#include "maui_policy/schedule/schedule.hpp"

namespace berth {

// What a replay tells its caller.
struct ReplayEvents {
  // Gets the time of each cycle, and the jobs that it started. The replay stops if this returns false.
  std::function<bool(Time, std::span<const JobKey>)> after_cycle;
  // If this is set, it is called just before a job ends or is preempted. The action is absent for an end.
  std::function<void(Time, JobKey, std::optional<JobAction>)> before_stop;
};

// Runs the schedule into the future with the real cycle, until no more jobs can start. Each job ends when it
// has run for its `run_time`. A preempted job stops at once, and one that is requeued begins again.
void replay(Schedule& schedule, Time now, const std::function<Seconds(JobKey)>& run_time,
            const ReplayEvents& events);

}  // namespace berth
