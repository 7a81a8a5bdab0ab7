#include "maui_policy/schedule/limits.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace berth {
namespace {

std::string consumable_limit_name(const std::string& resource) {
  return resource == resource::gpus ? "MAXGPU" : fmt::format("MAXGRES[{}]", resource);
}

// Checks one job against one limit after another.
struct LimitCheck {
  const Schedule& schedule;
  const Schedule::Entry& entry;
  std::size_t hosts;
  Time now;
  LimitLevel level;
  const std::set<JobKey>& reserved_jobs;
  std::optional<LimitViolation> found;

  // `amount_of(entry, hosts)` is what a job counts for. `name()` is called only if the limit is exceeded.
  void check(UsageId id, Limit limit, std::int64_t in_use, const auto& amount_of, const auto& name) {
    if (found && found->counts == LimitViolation::Counts::running_jobs) return;
    std::int64_t spare = limit.*level - in_use - amount_of(entry, hosts);
    if (spare < 0) {
      found = {id, name(), limit, LimitViolation::Counts::running_jobs};
      return;
    }
    for (const JobKey reserved : reserved_jobs) {
      const Schedule::Entry& other = schedule.jobs().at(reserved);
      if (&other != &entry && other.span.value().start < now + entry.position.walltime &&
          std::ranges::count(other.equivalence_key.usage_ids, id) > 0)
        spare -= amount_of(other, other.hosts);
    }
    if (spare < 0) found = {id, name(), limit, LimitViolation::Counts::reserved_jobs_too};
  }

  void check_record(UsageId id) {
    const UsageTracker::Record& record = schedule.usage()[id];
    for (const LimitedResource resource : all_limited_resources) {
      if (!record.limits[resource]) continue;
      const auto amount_of = [&](const Schedule::Entry& job, std::size_t its_hosts) {
        return schedule.counts_of(job.resolved(), its_hosts, job.position.walltime)[resource];
      };
      check(id, *record.limits[resource], record.in_use_at(resource, now), amount_of,
            [&] { return "MAX" + std::string(limit_names[resource]); });
    }
    for (const auto& limit : record.consumable_limits) {
      const std::string& resource = limit.first;
      const auto amount_of = [&](const Schedule::Entry& job, std::size_t /*hosts*/) {
        return job.resolved().total(resource);
      };
      if (amount_of(entry, hosts) == 0) continue;
      check(id, limit.second, record.consumables_in_use[resource], amount_of,
            [&] { return consumable_limit_name(resource); });
    }
  }
};

}  // namespace

std::optional<LimitViolation> find_limit_violation(const Schedule& schedule, JobKey job, std::size_t hosts,
                                                   Time now, LimitLevel level,
                                                   const std::set<JobKey>& reserved_jobs) {
  const Schedule::Entry& entry = schedule.jobs().at(job);
  if (entry.equivalence_key.has_idle_limits) {
    if (auto violation = schedule.idle_limits().violation(schedule, job, level)) return violation;
  }
  LimitCheck check{schedule, entry, hosts, now, level, reserved_jobs};
  for (const UsageId id : entry.equivalence_key.usage_ids) check.check_record(id);
  return check.found;
}

std::string limit_exceeded_alone(const Schedule& schedule, const PendingJob& pending,
                                 const ResolvedRequest& resolved, std::size_t hosts) {
  const ResourceCounts counts =
      schedule.counts_of(resolved, hosts, pending.request.walltime.value_or(no_walltime));
  UsageTracker own({}, {});
  for (const UsageId id : own.records_for(pending.credentials, schedule.policy())) {
    const auto sentence = [&](std::int64_t amount, const std::string& name, Limit limit) {
      return fmt::format("{} counts {} towards {}, and the limit for {} is {}.", short_form(pending.request),
                         amount, name, own[id].title, limit.hard);
    };
    for (const auto& [prefix, limits] :
         {std::pair("MAX", own[id].limits), std::pair("MAXI", own[id].idle_limits)}) {
      for (const LimitedResource resource : all_limited_resources) {
        if (const auto& limit = limits[resource]; limit && counts[resource] > limit->hard)
          return sentence(counts[resource], prefix + std::string(limit_names[resource]), *limit);
      }
    }
    for (const auto& [resource, limit] : own[id].consumable_limits) {
      if (resolved.total(resource) > limit.hard)
        return sentence(resolved.total(resource), consumable_limit_name(resource), limit);
    }
  }
  return {};
}

}  // namespace berth
