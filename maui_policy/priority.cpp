#include "maui_policy/priority.hpp"

#include <algorithm>

namespace berth {

bool PriorityWeights::depend_on_walltime() const {
  return expansion.times != 0 || proc_seconds.times != 0 || walltime.times != 0;
}

bool PriorityWeights::can_fall_with_time() const {
  return service.times < 0 || queue_time.times < 0 || expansion.times < 0;
}

PriorityParts priority_parts(const PriorityWeights& weights, const PriorityFactors& factors) {
  double credentials = 0;
  double shares = 0;
  for (const Credential kind : all_credentials) {
    credentials += weights.credentials[kind](factors.credentials[kind]);
    shares += weights.shares[kind](factors.shares[kind]);
  }
  const auto walltime = static_cast<double>(std::min(factors.walltime, assumed_walltime).count());
  const auto queued = static_cast<double>(std::max(factors.queued, Seconds{}).count());
  const double expansion =
      (queued + walltime) / std::max(walltime, static_cast<double>(weights.shortest_walltime.count()));
  const double service = weights.queue_time(queued / 60) + weights.expansion(expansion);

  const auto size = [&](LimitedResource resource) { return static_cast<double>(factors.size[resource]); };
  const double resources =
      weights.nodes(size(LimitedResource::nodes)) + weights.procs(size(LimitedResource::procs)) +
      weights.memory(size(LimitedResource::memory)) +
      weights.equivalents(size(LimitedResource::equivalents)) +
      weights.proc_seconds(size(LimitedResource::procs) * walltime) + weights.walltime(walltime);

  return {weights.credential(credentials), weights.fair_share(shares), weights.service(service),
          weights.resource(resources)};
}

double priority(const PriorityWeights& weights, const PriorityFactors& factors) {
  const PriorityParts parts = priority_parts(weights, factors);
  const double total = parts.credential + parts.fair_share + parts.service + parts.resource;
  return weights.may_be_negative ? total : std::max(total, 1.0);
}

}  // namespace berth
