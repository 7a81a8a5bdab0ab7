#pragma once

#include <vector>

#include "maui_policy/schedule/backend.hpp"
#include "maui_policy/schedule/schedule.hpp"

// schedule/ decides which jobs start when, as Maui does: by priority, within limits, with job reservations
// and backfill. The embedded queue, `berth sched` and the simulator all use it.
//
// One job takes this path:
//  1. Its engine passes a PendingJob to Schedule::enqueue (schedule.hpp). The job joins the other jobs that
//     the policy treats alike (equivalence_class.hpp).
//  2. run_cycle() visits the jobs from the highest priority down (priority_order.hpp). It checks each job's
//     limits (limits.hpp, idle_limits.hpp), and starts the job if it fits now (availability.hpp).
//  3. A job that does not fit is blocked. It gets a job reservation, which keeps hosts for it from the
//     earliest time at which it will fit (earliest_start.hpp). After RESERVATIONDEPTH blocked jobs, this pass
//     ends.
//  4. A preemptor that does not fit may have running jobs stopped (preemption.hpp), and suspended jobs
//  resume.
//  5. Backfill then starts any other job that fits now without delaying a reserved job. It runs once within
//     the soft limits, and once more within the hard limits.
//  6. A SchedulerBackend (backend.hpp) carries out these decisions.
//  7. The job's Allocation stays in the Timeline (timeline.hpp), and counts in the UsageTracker, until its
//     engine calls Schedule::remove.
//
// reasons.hpp says why a job waits, and start_estimate.hpp when it should start.
//
// These always hold:
//  - A job reservation lasts from one cycle to the next. It only ever moves earlier, unless another job
//    outranks its job, a running job overruns its walltime, or a node becomes unavailable.
//  - A job that is over a limit, or that can never run, holds back no other job.
//  - The caller supplies the time. A Schedule is a plain value, so a copy can be run into the future.
namespace berth {

// What one cycle has decided. The schedule has taken note of it, as backend.hpp describes.
struct CycleResult {
  struct Preemption {
    JobKey victim;
    JobKey preemptor;
  };

  std::vector<JobKey> started;
  std::vector<Preemption> preempted;
  std::vector<JobKey> resumed;
};

CycleResult run_cycle(Schedule& schedule, Time now);

// Runs one cycle, and has the backend carry out its decisions.
void run_cycle(Schedule& schedule, Time now, SchedulerBackend& backend);

// Under BACKFILLDEPTH, the reserved jobs and those that may backfill: the first by priority that are within
// their limits and could ever run.
std::set<JobKey> jobs_within_backfill_depth(const Schedule& schedule, Time now);

// Starts the job for qrun, whatever its priority and limits, and returns false if it does not fit. The job
// takes slots that are reserved for other jobs only if it must. If `hosts` is not empty, it uses no other
// nodes.
bool force_start(Schedule& schedule, JobKey job, Time now, const NodeSet& hosts = {});

}  // namespace berth
