#pragma once

#include <functional>
#include <string>
#include <vector>

#include "maui_policy/schedule/schedule.hpp"

namespace berth {

// What binds a waiting job.
struct Reason {
  // start_time, never, limit, offline, resources, reservation, backfill or priority.
  std::string rule;
  std::string text;
  std::vector<NodeIndex> nodes;
  std::vector<JobKey> jobs;
};

// A brief reason is the same for all of a line's unplanned jobs with one walltime. A full one also works out
// which nodes and jobs this job waits for.
enum class Detail { brief, full };

Reason reason_for_waiting(const Schedule& schedule, JobKey job, Time now, Detail detail,
                          const std::function<std::string(JobKey)>& name_of);

// For a job that force_start could not place.
Reason reason_for_no_room(const Schedule& schedule, JobKey job, Time now,
                          const std::function<std::string(JobKey)>& name_of);

}  // namespace berth
