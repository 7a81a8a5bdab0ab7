#pragma once

#include "maui_policy/schedule/global_resources.hpp"
#include "maui_policy/scheduler_policy.hpp"

namespace berth {

// Carries out the scheduler's decisions. The embedded queue, `berth sched` and the simulator each have one.
// The other direction needs no interface: a backend reports its jobs and nodes by calling the Schedule.
class SchedulerBackend {
 public:
  virtual ~SchedulerBackend() = default;

  // The schedule already counts the job as running, and Schedule::allocation_of gives its hosts.
  virtual void start(JobKey job) = 0;
  // Stops a running job to make room for another. This may take a while, so the schedule counts the job as
  // running until the backend calls Schedule::suspend, requeue or remove.
  virtual void preempt(JobKey job, JobAction action, JobKey preemptor) = 0;
  // The schedule already counts the suspended job as running again.
  virtual void resume(JobKey job) = 0;
};

}  // namespace berth
