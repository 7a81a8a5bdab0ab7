#pragma once

#include <functional>
#include <span>

#include "maui_policy/schedule/schedule.hpp"

namespace berth {

// Runs the schedule into the future with the real cycle, until no more jobs can start or `after_cycle`
// returns false. `after_cycle` receives the time of each cycle, and the jobs that it started.
void replay(Schedule& schedule, Time now, const std::function<Seconds(JobKey)>& run_time,
            const std::function<bool(Time, std::span<const JobKey>)>& after_cycle);

}  // namespace berth
