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

// Selects Limit::soft or Limit::hard.
using LimitLevel = std::int64_t Limit::*;

struct LimitViolation {
  // The jobs that the limit is exceeded with. With `reserved_jobs_too`, a shorter job, which ends before
  // those begin, might be within it.
  enum class Counts { running_jobs, reserved_jobs_too, idle_jobs };

  UsageId record = 0;
  // As in maui.cfg, such as "MAXJOB".
  std::string name;
  Limit limit;
  Counts counts = Counts::running_jobs;
};

// What a job is charged while it runs.
struct Charge {
  // The two counts of seconds go from 1970 to the end of the job's walltime, so that they never change.
  ResourceCounts counts;
  Consumables consumables;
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
    Limits idle_limits;
    std::map<std::string, Limit> consumable_limits;
    // This is absent for a record that has only limits, and no priority or fair-share target.
    std::optional<Credential> kind;
    std::string name;
    double priority = 0;
    std::optional<ShareTarget> share;

    ResourceCounts in_use;
    // Only the resources in `consumable_limits` are counted.
    Consumables consumables_in_use;
    double procs_in_use = 0;
    ShareHistory history;
    double shortfall = 0;

    // For the two counts of seconds, this gives what is left of the running jobs' walltimes.
    std::int64_t in_use_at(LimitedResource resource, Time now) const;
  };

  UsageTracker(const FairSharePolicy& fair_share, Time now) : fair_share_(fair_share), counted_to_(now) {}

  // Finds or creates the records that a job with these credentials is charged to. Only credentials that have
  // rules get a record, so that all other jobs can be in one equivalence class.
  UsageIds records_for(const Credentials& credentials, const SchedulerPolicy& policy);
  // Finds or creates a record by its title, and sets its limits. An array's slot limit is such a record.
  UsageId record_named(const std::string& title, const Limits& limits);
  const Record& operator[](UsageId id) const { return records_[id]; }
  const std::vector<Record>& records() const { return records_; }
  // The usage of all jobs together.
  const Record& everyone() const { return everyone_; }

  // Adds usage from before berth took over.
  void inherit(const PastUsage& usage, const SchedulerPolicy& policy);
  // Makes this the only usage so far.
  void replace_history(const std::vector<PastUsage>& all, const SchedulerPolicy& policy);

  // These two note that a job has started or ended. The time may lie in the past.
  void begin(std::span<const UsageId> ids, const Charge& charge, Time time) { change(ids, charge, time, +1); }
  void end(std::span<const UsageId> ids, const Charge& charge, Time time) { change(ids, charge, time, -1); }

  // Works out again how far each record is below its fair-share target.
  void update_fair_share(Time now);
  // Each update adds the largest change of any shortfall to this, so none has changed by more than this has.
  double shortfall_drift() const { return shortfall_drift_; }
  void fill_in(PriorityFactors& factors, std::span<const UsageId> ids) const;
  // These say what the records so far have.
  bool has_soft_limits() const { return has_soft_limits_; }
  bool has_idle_limits() const { return has_idle_limits_; }
  // MAXPS, MAXWC or their forms for idle jobs.
  bool has_limits_on_time() const { return has_limits_on_time_; }
  bool has_consumable_limits() const { return has_consumable_limits_; }

 private:
  void change(std::span<const UsageId> ids, const Charge& charge, Time time, int sign);
  void count_up_to(Time time);
  UsageId record_for(Credential kind, const std::string& name, const CredentialRules& rules);
  void note_limits(const Limits& limits);

  FairSharePolicy fair_share_;
  Time counted_to_;
  std::vector<Record> records_;
  std::map<std::string, UsageId> by_title_;
  Record everyone_;
  double shortfall_drift_ = 0;
  bool has_soft_limits_ = false;
  bool has_idle_limits_ = false;
  bool has_limits_on_time_ = false;
  bool has_consumable_limits_ = false;
};

}  // namespace berth
