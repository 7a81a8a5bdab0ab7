#pragma once

#include <functional>
#include <optional>

#include "maui_policy/schedule/start_estimate.hpp"
#include "queue/server/job_table.hpp"

namespace berth::embedded {

// Estimates one job's start by replaying the schedule, which can take seconds. It uses only memory, so it can
// run in a forked copy of the server, where SQLite must not be used. It refers to the table's schedule, and
// so must be called before that changes.
using StartEstimator = std::function<std::optional<StartEstimate>()>;

// Reads from the database what the estimate needs: the jobs that this one depends on, and theirs in turn.
// The result is empty if no start can be foreseen, as for a held job.
StartEstimator start_estimator(JobTable& job_table, const Job& job);

}  // namespace berth::embedded
