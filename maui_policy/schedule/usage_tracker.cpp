#include "maui_policy/schedule/usage_tracker.hpp"

#include <fmt/format.h>

#include "base/text.hpp"

namespace berth {
namespace {

std::string credential_title(const Credentials& credentials, Credential kind) {
  return fmt::format("{} {}", lower_case(credential_names[kind]), credentials[kind]);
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

UsageIds UsageTracker::records_for(const Credentials& credentials, const SchedulerPolicy& policy) {
  UsageIds ids;
  for (const Credential kind : all_credentials) {
    const CredentialRules* const rules = policy.rules_for(credentials, kind);
    if (rules == nullptr) continue;
    const std::string title = credential_title(credentials, kind);
    Record& record = records_[ids.emplace_back(record_named(title, rules->limits))];
    record.kind = kind;
    record.priority = rules->priority;
    record.share = rules->share;
    for (const Credential other : all_credentials) {
      if (rules->sublimits.empty() || credentials[other].empty()) continue;
      if (const auto limits = sublimits_for(*rules, other, credentials[other]))
        ids.push_back(record_named(credential_title(credentials, other) + " in " + title, *limits));
    }
  }
  return ids;
}

UsageId UsageTracker::record_named(const std::string& title, const Limits& limits) {
  const auto [entry, is_new] = by_title_.try_emplace(title, records_.size());
  if (is_new) records_.push_back({.title = title});
  records_[entry->second].limits = limits;
  for (const auto& limit : limits.values)
    has_soft_limits_ = has_soft_limits_ || (limit && limit->soft < limit->hard);
  return entry->second;
}

void UsageTracker::change(std::span<const UsageId> ids, const Charge& charge, Time time, int sign) {
  count_up_to(time);
  const auto apply = [&](Record& record) {
    for (const LimitedResource resource : all_limited_resources)
      record.in_use[resource] += sign * charge.counts[resource];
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
  for (Record& record : records_) {
    const double used = record.history.weigh(fair_share_, now);
    if (record.share) record.shortfall = share_shortfall(fair_share_, *record.share, used, total);
  }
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
