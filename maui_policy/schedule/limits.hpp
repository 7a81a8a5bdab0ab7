#pragma once

#include <optional>
#include <set>

#include "maui_policy/schedule/schedule.hpp"

namespace berth {

// Finds a limit that the job would exceed if it ran on this many hosts from `now` on. The reserved jobs that
// begin before its end count as running, so that backfill cannot use up a limit that a reserved job needs.
std::optional<LimitViolation> find_limit_violation(const Schedule& schedule, JobKey job, std::size_t hosts,
                                                   Time now, LimitLevel level,
                                                   const std::set<JobKey>& reserved_jobs);

// A sentence that names a hard limit which the job exceeds all by itself. It is empty if there is none.
std::string limit_exceeded_alone(const Schedule& schedule, const PendingJob& pending,
                                 const ResolvedRequest& resolved, std::size_t hosts);

}  // namespace berth
