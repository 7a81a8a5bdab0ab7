#pragma once

#include "maui_policy/schedule/timeline.hpp"

namespace berth {

class Schedule;

struct Forecast {
  enum class Doubt { none, after_unbounded_job, too_far_back, never, undisclosed };
  Doubt doubt = Doubt::none;
  // With a doubt, the job starts no sooner than this.
  Time start;
};

// When the job starts if every job uses its whole walltime, and no more are submitted.
Forecast forecast_start(Schedule schedule, JobKey job, Time now);

}  // namespace berth
