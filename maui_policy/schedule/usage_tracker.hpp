#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "maui_policy/scheduler_policy.hpp"

namespace berth {

using UsageId = std::uint32_t;
using UsageIds = std::vector<UsageId>;

// What a job is charged while it runs.
struct Charge {
  ResourceCounts counts;
  // The processors, or processor equivalents, that fair share counts.
  double procs = 0;
};

// Tracks what the running jobs of each credential use, for its limits and its fair share.
class UsageTracker {
 public:
  // The usage of one credential, or of another set of jobs that has a limit.
  struct Record {
    // How messages name it, such as "user alice".
    std::string title;
    Limits limits;
    // This is absent for a record that has only limits, and no priority or fair-share target.
    std::optional<Credential> kind;
    double priority = 0;
    std::optional<ShareTarget> share;

    ResourceCounts in_use;
    double procs_in_use = 0;
    ShareHistory history;
    double shortfall = 0;
  };

  UsageTracker(const FairSharePolicy& fair_share, Time now) : fair_share_(fair_share), counted_to_(now) {}

  // Finds or creates the records that a job with these credentials is charged to. Only credentials that have
  // rules get a record, so that all other jobs can be in one equivalence class.
  UsageIds records_for(const Credentials& credentials, const SchedulerPolicy& policy);
  // Finds or creates a record by its title, and sets its limits. An array's slot limit is such a record.
  UsageId record_named(const std::string& title, const Limits& limits);
  const Record& operator[](UsageId id) const { return records_[id]; }

  // These two note that a job has started or ended. The time may lie in the past.
  void begin(std::span<const UsageId> ids, const Charge& charge, Time time) { change(ids, charge, time, +1); }
  void end(std::span<const UsageId> ids, const Charge& charge, Time time) { change(ids, charge, time, -1); }

  // Works out again how far each record is below its fair-share target.
  void update_fair_share(Time now);
  void fill_in(PriorityFactors& factors, std::span<const UsageId> ids) const;
  bool has_soft_limits() const { return has_soft_limits_; }

 private:
  void change(std::span<const UsageId> ids, const Charge& charge, Time time, int sign);
  void count_up_to(Time time);

  FairSharePolicy fair_share_;
  Time counted_to_;
  std::vector<Record> records_;
  std::map<std::string, UsageId> by_title_;
  Record everyone_;
  bool has_soft_limits_ = false;
};

}  // namespace berth
