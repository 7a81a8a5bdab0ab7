#include "maui_policy/schedule/usage_tracker.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/text.hpp"

namespace berth {
namespace {

std::string credential_title(Credential kind, const std::string& name) {
  return fmt::format("{} {}", lower_case(credential_names[kind]), name);
}

// A limit for this very name, such as MAXJOB[USER:ann], overrides the limit for every name, MAXJOB[USER].
std::optional<Limits> sublimits_for(const CredentialRules& rules, Credential kind, const std::string& name) {
  std::optional<Limits> found;
  for (const std::string& key : {std::string(), name}) {
    const auto entry = rules.sublimits.find({kind, key});
    if (entry == rules.sublimits.end()) continue;
    if (!found) found.emplace();
    for (const LimitedResource resource : all_limited_resources) {
      if (entry->second[resource]) (*found)[resource] = entry->second[resource];
    }
  }
  return found;
}

}  // namespace

std::int64_t UsageTracker::Record::in_use_at(LimitedResource resource, Time now) const {
  if (resource != LimitedResource::proc_seconds && resource != LimitedResource::walltime)
    return in_use[resource];
  const std::int64_t rate =
      in_use[resource == LimitedResource::walltime ? LimitedResource::jobs : LimitedResource::procs];
  return std::max<std::int64_t>(in_use[resource] - rate * now.time_since_epoch().count(), 0);
}

UsageId UsageTracker::record_for(Credential kind, const std::string& name, const CredentialRules& rules) {
  const std::size_t known = records_.size();
  const UsageId id = record_named(credential_title(kind, name), rules.limits);
  if (id < known) return id;
  Record& record = records_[id];
  record.kind = kind;
  record.name = name;
  record.priority = rules.priority;
  record.share = rules.share;
  record.idle_limits = rules.idle_limits;
  record.consumable_limits = rules.consumable_limits;
  note_limits(rules.idle_limits);
  has_idle_limits_ = has_idle_limits_ || has_any(rules.idle_limits);
  for (const auto& [resource, limit] : rules.consumable_limits) {
    note_limits({{limit}});
    has_consumable_limits_ = true;
  }
  return id;
}

void UsageTracker::inherit(const PastUsage& usage, const SchedulerPolicy& policy) {
  if (!usage.kind) return everyone_.history.add(fair_share_, usage.time, usage.proc_seconds);
  if (const CredentialRules* const rules = policy.rules[*usage.kind].find(usage.name))
    records_[record_for(*usage.kind, usage.name, *rules)].history.add(fair_share_, usage.time,
                                                                      usage.proc_seconds);
}

void UsageTracker::replace_history(const std::vector<PastUsage>& all, const SchedulerPolicy& policy) {
  for (Record& record : records_) record.history = {};
  everyone_.history = {};
  for (const PastUsage& usage : all) inherit(usage, policy);
}

UsageIds UsageTracker::records_for(const Credentials& credentials, const SchedulerPolicy& policy) {
  UsageIds ids;
  for (const Credential kind : all_credentials) {
    const CredentialRules* const rules = policy.rules_for(credentials, kind);
    if (rules == nullptr) continue;
    const UsageId own = ids.emplace_back(record_for(kind, credentials[kind], *rules));
    for (const Credential other : all_credentials) {
      if (rules->sublimits.empty() || credentials[other].empty()) continue;
      if (const auto limits = sublimits_for(*rules, other, credentials[other]))
        ids.push_back(record_named(credential_title(other, credentials[other]) + " in " + records_[own].title,
                                   *limits));
    }
  }
  return ids;
}

UsageId UsageTracker::record_named(const std::string& title, const Limits& limits) {
  const auto [entry, is_new] = by_title_.try_emplace(title, records_.size());
  if (is_new) records_.push_back({.title = title});
  records_[entry->second].limits = limits;
  note_limits(limits);
  return entry->second;
}

void UsageTracker::note_limits(const Limits& limits) {
  for (const auto& limit : limits.values)
    has_soft_limits_ = has_soft_limits_ || (limit && limit->soft < limit->hard);
  has_limits_on_time_ =
      has_limits_on_time_ || limits[LimitedResource::proc_seconds] || limits[LimitedResource::walltime];
}

void UsageTracker::change(std::span<const UsageId> ids, const Charge& charge, Time time, int sign) {
  count_up_to(time);
  const auto apply = [&](Record& record) {
    for (const LimitedResource resource : all_limited_resources)
      record.in_use[resource] += sign * charge.counts[resource];
    for (const auto& [resource, limit] : record.consumable_limits)
      record.consumables_in_use.add(resource, charge.consumables[resource], sign);
    record.procs_in_use += sign * charge.procs;
    record.history.charge(fair_share_, sign * charge.procs, time, counted_to_);
  };
  for (const UsageId id : ids) apply(records_[id]);
  apply(everyone_);
}

void UsageTracker::count_up_to(Time time) {
  if (fair_share_.metric == FairSharePolicy::Metric::none || time <= counted_to_) return;
  for (Record& record : records_) record.history.charge(fair_share_, record.procs_in_use, counted_to_, time);
  everyone_.history.charge(fair_share_, everyone_.procs_in_use, counted_to_, time);
  counted_to_ = time;
}

void UsageTracker::update_fair_share(Time now) {
  if (fair_share_.metric == FairSharePolicy::Metric::none) return;
  count_up_to(now);
  const double total = everyone_.history.weigh(fair_share_, now);
  double largest_change = 0;
  for (Record& record : records_) {
    const double used = record.history.weigh(fair_share_, now);
    if (!record.share) continue;
    const double shortfall = share_shortfall(fair_share_, *record.share, used, total);
    largest_change =
        std::max(largest_change, std::abs(shortfall - std::exchange(record.shortfall, shortfall)));
  }
  shortfall_drift_ += largest_change;
}

void UsageTracker::fill_in(PriorityFactors& factors, std::span<const UsageId> ids) const {
  for (const UsageId id : ids) {
    const Record& record = records_[id];
    if (!record.kind) continue;
    factors.credentials[*record.kind] = record.priority;
    factors.shares[*record.kind] = record.shortfall;
  }
}

}  // namespace berth
