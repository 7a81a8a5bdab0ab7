#include "maui_policy/schedule/limits.hpp"

#include <algorithm>

#include "maui_policy/admission.hpp"

namespace berth {

std::optional<LimitViolation> find_limit_violation(const Schedule& schedule, JobKey job, std::size_t hosts,
                                                   Time end, LimitLevel level,
                                                   const std::set<JobKey>& reserved_jobs) {
  const Schedule::Entry& entry = schedule.jobs().at(job);
  const ResourceCounts own = counts_of(entry.resolved(), hosts);
  std::optional<LimitViolation> found;
  for (const UsageId id : entry.equivalence_key.usage_ids) {
    const UsageTracker::Record& record = schedule.usage()[id];
    for (const LimitedResource resource : all_limited_resources) {
      if (!record.limits[resource]) continue;
      std::int64_t spare = (*record.limits[resource]).*level - record.in_use[resource] - own[resource];
      if (spare < 0) return LimitViolation{id, resource, false};
      for (const JobKey reserved : reserved_jobs) {
        const Schedule::Entry& other = schedule.jobs().at(reserved);
        if (reserved != job && other.span.value().start < end &&
            std::ranges::count(other.equivalence_key.usage_ids, id) > 0)
          spare -= counts_of(other.resolved(), other.hosts)[resource];
      }
      if (spare < 0) found = {id, resource, true};
    }
  }
  return found;
}

}  // namespace berth
