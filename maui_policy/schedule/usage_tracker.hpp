#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "maui_policy/scheduler_policy.hpp"

namespace berth {

using AccountId = std::uint32_t;
using AccountIds = std::vector<AccountId>;

// What a job is charged while it runs.
struct Charge {
  Tally tally;
  // For fair share.
  double procs = 0;
};

// What the running jobs of each credential use, for its limits and its fair share.
class Accounts {
 public:
  struct Account {
    // "user alice"
    std::string title;
    Limits limits;
    // Absent for an account that only has limits.
    std::optional<Credential> kind;
    double priority = 0;
    std::optional<ShareTarget> share;

    Tally in_use;
    double procs_in_use = 0;
    ShareHistory history;
    double shortfall = 0;
  };

  Accounts(const FairSharePolicy& fair_share, Time now) : fair_share_(fair_share), counted_to_(now) {}

  // Only credentials that the policy has rules for get an account, so other jobs all look alike.
  AccountIds open(const Credentials& credentials, const SchedulerPolicy& policy);
  // One that no config names, such as an array's slot limit.
  AccountId open(const std::string& title, const Limits& limits);
  const Account& operator[](AccountId id) const { return accounts_[id]; }

  // The times may lie in the past.
  void begin(std::span<const AccountId> ids, const Charge& charge, Time time) {
    change(ids, charge, time, +1);
  }
  void end(std::span<const AccountId> ids, const Charge& charge, Time time) { change(ids, charge, time, -1); }

  // Brings each shortfall up to date.
  void weigh_shares(Time now);
  void fill_in(PriorityFactors& factors, std::span<const AccountId> ids) const;
  bool has_soft_limits() const { return has_soft_limits_; }

 private:
  void change(std::span<const AccountId> ids, const Charge& charge, Time time, int sign);
  void count_up_to(Time time);

  FairSharePolicy fair_share_;
  Time counted_to_;
  std::vector<Account> accounts_;
  std::map<std::string, AccountId> by_title_;
  Account everyone_;
  bool has_soft_limits_ = false;
};

}  // namespace berth
