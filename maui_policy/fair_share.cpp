#include "maui_policy/fair_share.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace berth {

void ShareHistory::charge(const FairSharePolicy& policy, double procs, Time from, Time to) {
  if (procs == 0) return;
  for (from = std::max(from, to - policy.history_length()); from < to;) {
    const std::int64_t interval = from.time_since_epoch() / policy.interval;
    const Time until = std::min(to, Time(policy.interval * (interval + 1)));
    add(policy, from, procs * static_cast<double>((until - from).count()));
    from = until;
  }
}

void ShareHistory::add(const FairSharePolicy& policy, Time time, double proc_seconds) {
  const std::int64_t interval = time.time_since_epoch() / policy.interval;
  used_[interval] += proc_seconds;
  weight_ += proc_seconds;
  if (weighed_in_ != interval) weighed_in_.reset();
}

std::vector<double> ShareHistory::by_interval(const FairSharePolicy& policy, Time now) const {
  const std::int64_t current = now.time_since_epoch() / policy.interval;
  std::vector<double> amounts;
  for (std::int64_t age = 0; age < policy.depth; ++age) {
    const auto used = used_.find(current - age);
    amounts.push_back(used == used_.end() ? 0 : used->second);
  }
  return amounts;
}

double ShareHistory::weigh(const FairSharePolicy& policy, Time now) {
  const std::int64_t current = now.time_since_epoch() / policy.interval;
  if (std::exchange(weighed_in_, current) == current) return weight_;
  used_.erase(used_.begin(), used_.upper_bound(current - policy.depth));
  weight_ = 0;
  for (const auto& [interval, used] : used_)
    weight_ += used * std::pow(policy.decay, std::max<std::int64_t>(0, current - interval));
  return weight_;
}

double share_shortfall(const FairSharePolicy& policy, ShareTarget target, double used, double total) {
  if (total <= 0 || target.percent <= 0) return 0;
  const double shortfall = (target.percent - 100 * used / total) / (policy.relative ? target.percent : 1);
  if (target.kind == ShareTarget::Kind::floor) return std::max(shortfall, 0.0);
  return target.kind == ShareTarget::Kind::ceiling ? std::min(shortfall, 0.0) : shortfall;
}

}  // namespace berth
