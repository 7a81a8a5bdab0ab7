#pragma once

#include <cstdint>
#include <map>

#include "maui_policy/credentials.hpp"

namespace berth {

// The FS... parameters of maui.cfg, with Maui's defaults.
struct FairSharePolicy {
  // `procs` is DEDICATEDPS. `equivalents` is DEDICATEDPES, which charges a job for its fraction of all memory
  // if that is more than its fraction of all slots.
  enum class Metric { none, procs, equivalents };
  Metric metric = Metric::none;
  Seconds interval = std::chrono::hours(12);
  std::int64_t depth = 8;
  double decay = 1;
  // FSPOLICY ends in "%", so the shortfall counts as a fraction of the target.
  bool relative = false;

  // How far back usage still counts.
  Seconds history_length() const { return metric == Metric::none ? Seconds{} : interval * depth; }
};

// One line of Maui's fair-share files: what a credential used in the interval that began at `time`.
struct PastUsage {
  // This is absent for the usage of the whole cluster.
  std::optional<Credential> kind;
  std::string name;
  Time time;
  double proc_seconds = 0;
};

// The processor-seconds that one credential has used in each fair-share interval.
class ShareHistory {
 public:
  void charge(const FairSharePolicy& policy, double procs, Time from, Time to);
  void add(const FairSharePolicy& policy, Time time, double proc_seconds);
  // The usage in each of the last FSDEPTH intervals, the current one first.
  std::vector<double> by_interval(const FairSharePolicy& policy, Time now) const;
  // Returns the total usage, in which each interval counts for `decay` times as much as the next. It forgets
  // the intervals beyond FSDEPTH.
  double weigh(const FairSharePolicy& policy, Time now);

 private:
  std::map<std::int64_t, double> used_;
  // What weigh() has last returned, with the usage since, and the interval in which it did. Every cycle asks
  // for it.
  double weight_ = 0;
  std::optional<std::int64_t> weighed_in_;
};

// How far the usage is below its target. The result is negative if `used`, out of `total`, is above it.
double share_shortfall(const FairSharePolicy& policy, ShareTarget target, double used, double total);

}  // namespace berth
