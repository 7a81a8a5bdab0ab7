#pragma once

#include <functional>
#include <span>

#include "maui_policy/schedule/schedule.hpp"

namespace berth {

// Plays the schedule forward through the real cycle, until no more can start or `after_cycle` returns false.
// That gets the time and the jobs that started then.
void replay(Schedule& schedule, Time now, const std::function<Seconds(JobKey)>& run_time,
            const std::function<bool(Time, std::span<const JobKey>)>& after_cycle);

}  // namespace berth
