#pragma once

// Preemption lets a job with the flag PREEMPTOR take the place of running jobs that have the flag PREEMPTEE.
//
// One preemption takes this path:
//  1. The cycle finds that a preemptor does not fit now, and a VictimSearch finds jobs without which it
//  would.
//  2. The cycle gives the preemptor a job reservation on those hosts, and tells the engine to requeue, cancel
//     or suspend the victims. They keep their slots until the engine reports that they have stopped.
//  3. Each later cycle looks at that preemptor before any other job, and starts it when its victims are gone.
//  4. A suspended job resumes as soon as its own slots are free again.
//
// These always hold:
//  - A victim has a lower priority than its preemptor, and the preemptor would not fit without that victim.
//  - A suspended job keeps its memory, GPUs, licences and contexts, as its stopped processes do.
//  - Only preemptors may use a suspended job's slots, so that no other job can keep it from resuming.

#include <map>
#include <optional>
#include <vector>

#include "maui_policy/schedule/schedule.hpp"

namespace berth {

// Chooses the victims for one preemptor. While this object lives, the schedule's timeline is as it will be
// when those victims have stopped.
class VictimSearch {
 public:
  // The preemptor must fit for `margin` longer than its walltime, which allows its victims time to stop.
  VictimSearch(Schedule& schedule, JobKey preemptor, Time now, Seconds margin, Constraints constraints);
  VictimSearch(const VictimSearch&) = delete;
  VictimSearch& operator=(const VictimSearch&) = delete;
  ~VictimSearch();

  // Returns nothing if the preemptor would not fit even without all possible victims.
  std::optional<Placement> find();
  std::vector<JobKey> victims() const;

 private:
  std::vector<JobKey> candidates() const;
  std::optional<Placement> fit() const;
  void take_out(JobKey victim);
  void put_back(JobKey victim);
  bool may_be_in_the_way(JobKey victim, const Placement& placement) const;

  Schedule& schedule_;
  PendingJobView pending_;
  Time now_;
  Constraints constraints_;
  // The real allocations of the jobs that have been taken out.
  std::map<JobKey, Allocation> taken_out_;
};

// Whether a suspended job's slots are free again, and no preemptor is about to take them.
bool can_resume(const Schedule& schedule, JobKey job);

}  // namespace berth
