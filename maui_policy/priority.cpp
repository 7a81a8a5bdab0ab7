#include "maui_policy/priority.hpp"

#include <algorithm>

namespace berth {

bool PriorityWeights::depend_on_walltime() const {
  return expansion.times != 0 || proc_seconds.times != 0 || walltime.times != 0;
}

bool PriorityWeights::can_fall_with_time() const {
  return service.times < 0 || queue_time.times < 0 || expansion.times < 0;
}

double priority(const PriorityWeights& weights, const PriorityFactors& factors) {
  double credentials = 0;
  double shares = 0;
  for (const Credential kind : all_credentials) {
    credentials += weights.credentials[kind](factors.credentials[kind]);
    shares += weights.shares[kind](factors.shares[kind]);
  }
  // Maui assumes this walltime for a job that has none.
  constexpr Seconds longest = std::chrono::days(100) - Seconds(1);
  const auto walltime = static_cast<double>(std::min(factors.walltime, longest).count());
  const auto queued = static_cast<double>(std::max(factors.queued, Seconds{}).count());
  const double expansion =
      (queued + walltime) / std::max(walltime, static_cast<double>(weights.shortest_walltime.count()));
  const double service = weights.queue_time(queued / 60) + weights.expansion(expansion);

  const auto size = [&](LimitedResource resource) { return static_cast<double>(factors.size[resource]); };
  const double resources =
      weights.nodes(size(LimitedResource::nodes)) + weights.procs(size(LimitedResource::procs)) +
      weights.memory(size(LimitedResource::memory)) +
      weights.proc_seconds(size(LimitedResource::procs) * walltime) + weights.walltime(walltime);

  const double total = weights.credential(credentials) + weights.fair_share(shares) +
                       weights.service(service) + weights.resource(resources);
  return weights.may_be_negative ? total : std::max(total, 1.0);
}

}  // namespace berth
