#pragma once

#include <map>
#include <optional>
#include <unordered_map>
#include <vector>

#include "maui_policy/schedule/equivalence_class.hpp"
#include "maui_policy/schedule/usage_tracker.hpp"

namespace berth {

class Schedule;

// Applies MAXIJOB and its like. Waiting jobs count against these limits from the highest priority down, and
// those that pass one are blocked. A blocked job gains no queue time, so a user cannot get ahead by
// submitting many jobs early. Jobs that have a job reservation are never blocked.
class IdleLimits {
 public:
  IdleLimits() = default;
  // Takes over what idle_jobs() of another has given. update() must follow.
  IdleLimits(const std::map<JobKey, Time>& idle_since, Time updated);
  // For each job that is within the limits, the time from which its queue time counts.
  std::map<JobKey, Time> idle_jobs() const;

  // Decides afresh which jobs are within the limits. This visits those jobs, and one more of each class.
  void update(const Schedule& schedule, Time now);

  // The methods below are only for jobs whose key has `has_idle_limits`.

  // The time from which the job's queue time counts.
  Time idle_since(const QueuePosition& position, Time now) const;
  // Returns the limit that blocks the job, if any.
  std::optional<LimitViolation> violation(const Schedule& schedule, JobKey job, LimitLevel level) const;

 private:
  struct IdleJob {
    Time since;
    std::optional<LimitViolation> past_soft_limit;
  };

  std::optional<LimitViolation> first_passed(const Schedule& schedule, JobKey job, LimitLevel level) const;
  void count(const Schedule& schedule, JobKey job);

  std::unordered_map<JobKey, IdleJob> idle_;
  // What the jobs in `idle_` count for, by UsageId.
  std::vector<ResourceCounts> counts_;
  Time updated_ = Time::min();
};

}  // namespace berth
