#pragma once

#include <functional>
#include <string>
#include <vector>

#include "maui_policy/schedule/schedule.hpp"

namespace berth {

// Why a job waits.
struct Reason {
  // One of hold, start_time, never, limit, offline, resources, load, preemption, reservation, backfill and
  // priority.
  std::string rule;
  std::string text;
  std::vector<NodeIndex> nodes;
  std::vector<JobKey> jobs;
};

// A brief reason is the same for all the unreserved jobs of an equivalence class that have one walltime. A
// full reason also names the nodes and jobs that this job waits for, which costs a search.
enum class Detail { brief, full };

Reason reason_for_waiting(const Schedule& schedule, JobKey job, Time now, Detail detail,
                          const std::function<std::string(JobKey)>& name_of);

// Says why force_start could not place the job.
Reason reason_for_no_room(const Schedule& schedule, JobKey job, Time now,
                          const std::function<std::string(JobKey)>& name_of);

}  // namespace berth
