#pragma once

#include <optional>
#include <set>

#include "maui_policy/schedule/schedule.hpp"

namespace berth {

// Selects Limit::soft or Limit::hard.
using LimitLevel = std::int64_t Limit::*;

struct LimitViolation {
  UsageId record;
  LimitedResource resource;
  // The limit is exceeded only if reserved jobs are counted. A shorter job, which ends before they begin,
  // might be within it.
  bool counts_reserved_jobs;
};

// Finds a limit that the job would exceed if it ran on this many hosts until `end`. The reserved jobs that
// begin before then count as running, so that backfill cannot use up a limit that a reserved job needs.
std::optional<LimitViolation> find_limit_violation(const Schedule& schedule, JobKey job, std::size_t hosts,
                                                   Time end, LimitLevel level,
                                                   const std::set<JobKey>& reserved_jobs);

}  // namespace berth
