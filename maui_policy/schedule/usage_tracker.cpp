#include "maui_policy/schedule/usage_tracker.hpp"

#include <fmt/format.h>

#include "base/text.hpp"

namespace berth {
namespace {

std::string credential_title(const Credentials& credentials, Credential kind) {
  return fmt::format("{} {}", lower_case(credential_names[kind]), credentials[kind]);
}

// A limit for this very name comes before the one for each name.
std::optional<Limits> sublimits_for(const CredentialRules& rules, Credential kind, const std::string& name) {
  std::optional<Limits> found;
  for (const std::string& key : {std::string(), name}) {
    const auto entry = rules.sublimits.find({kind, key});
    if (entry == rules.sublimits.end()) continue;
    if (!found) found.emplace();
    for (const Counted counted : all_counted) {
      if (entry->second[counted]) (*found)[counted] = entry->second[counted];
    }
  }
  return found;
}

}  // namespace

AccountIds Accounts::open(const Credentials& credentials, const SchedulerPolicy& policy) {
  AccountIds ids;
  for (const Credential kind : all_credentials) {
    const CredentialRules* const rules = policy.rules_for(credentials, kind);
    if (rules == nullptr) continue;
    const std::string title = credential_title(credentials, kind);
    Account& account = accounts_[ids.emplace_back(open(title, rules->limits))];
    account.kind = kind;
    account.priority = rules->priority;
    account.share = rules->share;
    for (const Credential other : all_credentials) {
      if (rules->sublimits.empty() || credentials[other].empty()) continue;
      if (const auto limits = sublimits_for(*rules, other, credentials[other]))
        ids.push_back(open(credential_title(credentials, other) + " in " + title, *limits));
    }
  }
  return ids;
}

AccountId Accounts::open(const std::string& title, const Limits& limits) {
  const auto [entry, is_new] = by_title_.try_emplace(title, accounts_.size());
  if (is_new) accounts_.push_back({.title = title});
  accounts_[entry->second].limits = limits;
  for (const auto& limit : limits.values)
    has_soft_limits_ = has_soft_limits_ || (limit && limit->soft < limit->hard);
  return entry->second;
}

void Accounts::change(std::span<const AccountId> ids, const Charge& charge, Time time, int sign) {
  count_up_to(time);
  const auto apply = [&](Account& account) {
    for (const Counted counted : all_counted) account.in_use[counted] += sign * charge.tally[counted];
    account.procs_in_use += sign * charge.procs;
    account.history.charge(fair_share_, sign * charge.procs, time, counted_to_);
  };
  for (const AccountId id : ids) apply(accounts_[id]);
  apply(everyone_);
}

void Accounts::count_up_to(Time time) {
  if (fair_share_.metric == FairSharePolicy::Metric::none || time <= counted_to_) return;
  for (Account& account : accounts_)
    account.history.charge(fair_share_, account.procs_in_use, counted_to_, time);
  everyone_.history.charge(fair_share_, everyone_.procs_in_use, counted_to_, time);
  counted_to_ = time;
}

void Accounts::weigh_shares(Time now) {
  if (fair_share_.metric == FairSharePolicy::Metric::none) return;
  count_up_to(now);
  const double total = everyone_.history.weigh(fair_share_, now);
  for (Account& account : accounts_) {
    const double used = account.history.weigh(fair_share_, now);
    if (account.share) account.shortfall = share_shortfall(fair_share_, *account.share, used, total);
  }
}

void Accounts::fill_in(PriorityFactors& factors, std::span<const AccountId> ids) const {
  for (const AccountId id : ids) {
    const Account& account = accounts_[id];
    if (!account.kind) continue;
    factors.credentials[*account.kind] = account.priority;
    factors.shares[*account.kind] = account.shortfall;
  }
}

}  // namespace berth
