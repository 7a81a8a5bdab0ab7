#include "maui_policy/schedule/idle_limits.hpp"

#include "maui_policy/schedule/priority_order.hpp"
#include "maui_policy/schedule/schedule.hpp"

namespace berth {
namespace {

ResourceCounts idle_counts_of(const Schedule& schedule, const Schedule::Entry& entry) {
  return schedule.counts_of(entry.resolved(), fewest_hosts(entry.resolved()), entry.position.walltime);
}

}  // namespace

IdleLimits::IdleLimits(const std::map<JobKey, Time>& idle_since, Time updated) : updated_(updated) {
  for (const auto& [job, since] : idle_since) idle_[job] = {since};
}

std::map<JobKey, Time> IdleLimits::idle_jobs() const {
  std::map<JobKey, Time> jobs;
  for (const auto& [job, idle] : idle_) jobs[job] = idle.since;
  return jobs;
}

void IdleLimits::update(const Schedule& schedule, Time now) {
  // The order of priority depends on the earlier decisions, so they stay in place until the end.
  IdleLimits fresh;
  fresh.updated_ = now;
  fresh.counts_.resize(schedule.usage().records().size());
  for (const JobKey job : schedule.reserved_jobs()) {
    const Schedule::Entry& entry = schedule.jobs().at(job);
    if (!entry.equivalence_key.has_idle_limits) continue;
    fresh.idle_[job] = {idle_since(entry.position, now)};
    fresh.count(schedule, job);
  }
  for (PriorityOrder order(schedule, now, PriorityOrder::Purpose::idle_limits); !order.done();) {
    const QueuePosition position = order.position();
    if (!fresh.idle_.contains(position.job)) {
      if (fresh.first_passed(schedule, position.job, &Limit::hard)) {
        order.next(Seconds{});
        continue;
      }
      fresh.idle_[position.job] = {idle_since(position, now),
                                   fresh.first_passed(schedule, position.job, &Limit::soft)};
      fresh.count(schedule, position.job);
    }
    order.next();
  }
  *this = std::move(fresh);
}

Time IdleLimits::idle_since(const QueuePosition& position, Time now) const {
  if (const auto known = idle_.find(position.job); known != idle_.end())
    return std::max(known->second.since, position.eligible);
  // A job that the last update saw and left out has been blocked until now.
  return position.eligible > updated_ ? position.eligible : now;
}

std::optional<LimitViolation> IdleLimits::violation(const Schedule& schedule, JobKey job,
                                                    LimitLevel level) const {
  const auto known = idle_.find(job);
  if (known == idle_.end()) return first_passed(schedule, job, &Limit::hard);
  return level == &Limit::soft ? known->second.past_soft_limit : std::nullopt;
}

std::optional<LimitViolation> IdleLimits::first_passed(const Schedule& schedule, JobKey job,
                                                       LimitLevel level) const {
  const Schedule::Entry& entry = schedule.jobs().at(job);
  const ResourceCounts own = idle_counts_of(schedule, entry);
  for (const UsageId id : entry.equivalence_key.usage_ids) {
    for (const LimitedResource resource : all_limited_resources) {
      const auto& limit = schedule.usage()[id].idle_limits[resource];
      const std::int64_t others = id < counts_.size() ? counts_[id][resource] : 0;
      if (limit && others + own[resource] > (*limit).*level)
        return LimitViolation{id, "MAXI" + std::string(limit_names[resource]), *limit,
                              LimitViolation::Counts::idle_jobs};
    }
  }
  return std::nullopt;
}

void IdleLimits::count(const Schedule& schedule, JobKey job) {
  const Schedule::Entry& entry = schedule.jobs().at(job);
  const ResourceCounts own = idle_counts_of(schedule, entry);
  for (const UsageId id : entry.equivalence_key.usage_ids) {
    for (const LimitedResource resource : all_limited_resources) counts_[id][resource] += own[resource];
  }
}

}  // namespace berth
