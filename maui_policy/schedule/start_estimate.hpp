#pragma once

#include "maui_policy/schedule/timeline.hpp"

namespace berth {

class Schedule;

struct StartEstimate {
  // Why no exact start can be given. A job ahead may have no walltime, the replay may have given up, the job
  // may never start, or the resource manager may not disclose enough.
  enum class Uncertainty { none, after_unbounded_job, too_far_back, never, undisclosed };
  Uncertainty uncertainty = Uncertainty::none;
  // If the estimate is uncertain, this is a lower bound.
  Time start;
};

// Works out when the job starts if every job uses its whole walltime, and no more jobs are submitted.
StartEstimate estimate_start(Schedule schedule, JobKey job, Time now);

}  // namespace berth
