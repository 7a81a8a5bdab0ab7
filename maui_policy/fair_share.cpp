#include "maui_policy/fair_share.hpp"

#include <algorithm>
#include <cmath>

namespace berth {

void ShareHistory::charge(const FairSharePolicy& policy, double procs, Time from, Time to) {
  if (procs == 0) return;
  for (from = std::max(from, to - policy.history_length()); from < to;) {
    const std::int64_t interval = from.time_since_epoch() / policy.interval;
    const Time until = std::min(to, Time(policy.interval * (interval + 1)));
    used_[interval] += procs * static_cast<double>((until - from).count());
    from = until;
  }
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
  used_.erase(used_.begin(), used_.upper_bound(current - policy.depth));
  double sum = 0;
  for (const auto& [interval, used] : used_)
    sum += used * std::pow(policy.decay, std::max<std::int64_t>(0, current - interval));
  return sum;
}

double share_shortfall(const FairSharePolicy& policy, ShareTarget target, double used, double total) {
  if (total <= 0 || target.percent <= 0) return 0;
  const double shortfall = (target.percent - 100 * used / total) / (policy.relative ? target.percent : 1);
  if (target.kind == ShareTarget::Kind::floor) return std::max(shortfall, 0.0);
  return target.kind == ShareTarget::Kind::ceiling ? std::min(shortfall, 0.0) : shortfall;
}

}  // namespace berth
