#pragma once

#include <map>
#include <optional>
#include <string>

#include "maui_policy/request.hpp"
#include "maui_policy/schedule/schedule.hpp"

namespace berth {

// What a running job has used, as its resource manager last reported it.
struct MeasuredUse {
  Seconds cpu_time{};
  Bytes memory;
  Bytes virtual_memory;
};

struct UsageViolation {
  JobAction action;
  // Such as "it uses 3.9 cores, and asked for 1".
  std::string why;
};

// Whether the policy has any rule that a UsageEnforcer applies.
bool has_usage_rules(const SchedulerPolicy& policy);

// Applies RESOURCELIMITPOLICY and JOBMAXOVERRUN to running jobs.
class UsageEnforcer {
 public:
  // Says what must be done to the job, if anything. It says so once for each run, unless forget() is called.
  std::optional<UsageViolation> check(const Schedule& schedule, const PendingJob& job, const MeasuredUse& use,
                                      Time now);
  void forget(JobKey job) { watched_.erase(job); }
  // Forgets the jobs that no longer run.
  void prune(const Schedule& schedule);

 private:
  struct Watched {
    // Since when the job has been over each limit that it is over now.
    std::map<UsageRule::Resource, Time> over_since;
    bool is_reported = false;
  };

  std::map<JobKey, Watched> watched_;
};

}  // namespace berth
