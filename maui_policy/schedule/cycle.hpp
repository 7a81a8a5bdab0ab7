#pragma once

#include <vector>

#include "maui_policy/schedule/schedule.hpp"

namespace berth {

// One scheduling cycle. It gives the jobs to start, which the schedule now counts as running; see stay_of.
std::vector<JobKey> run_cycle(Schedule& schedule, Time now);

// qrun: starts the job by the same rule, whatever its priority and limits. It takes room that is planned for
// other jobs only if it must. With `hosts` not empty, it uses no others. False if it does not fit.
bool force_start(Schedule& schedule, JobKey job, Time now, const NodeSet& hosts = {});

}  // namespace berth
