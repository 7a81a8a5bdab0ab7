#pragma once

#include <optional>
#include <set>

#include "maui_policy/schedule/schedule.hpp"

namespace berth {

// Limit::soft or Limit::hard.
using LimitLevel = std::int64_t Limit::*;

struct Excess {
  AccountId account;
  Counted counted;
  // Some of what is in the way is only planned, so a shorter job might pass.
  bool through_plans;
};

// The first limit that the job would pass if it ran on so many hosts until `end`. The plans that begin
// before then count as running, so that backfill cannot take a planned job's allowance.
std::optional<Excess> find_excess(const Schedule& schedule, JobKey job, std::size_t hosts, Time end,
                                  LimitLevel level, const std::set<JobKey>& plans);

}  // namespace berth
