#include "maui_policy/schedule/priority_order.hpp"

#include <algorithm>

namespace berth {

PriorityOrder::PriorityOrder(const Schedule& schedule, Time now, Purpose purpose)
    : schedule_(schedule),
      now_(now),
      largest_first_(purpose == Purpose::backfill &&
                     schedule.policy().backfill.order == BackfillPolicy::Order::best_fit) {
  const Slots free = schedule.timeline().free_now().total();
  const auto is_wanted = [&](const EquivalenceKey& key) {
    switch (purpose) {
      case Purpose::backfill: return key.resolved().slots <= free && !key.flags.no_backfill;
      case Purpose::idle_limits: return key.has_idle_limits;
      case Purpose::preemptors: return key.flags.preemptor;
      default: return true;
    }
  };
  for (const auto& [equivalence_key, equivalents] : schedule.equivalence_classes()) {
    if (is_wanted(equivalence_key)) heads_.push_back(head(equivalence_key, equivalents.front(), no_walltime));
  }
  std::make_heap(heads_.begin(), heads_.end());
}

PriorityOrder::Head PriorityOrder::head(const EquivalenceKey& equivalence_key, const QueuePosition& position,
                                        Seconds longest) const {
  using Metric = BackfillPolicy::Metric;
  const Metric metric = schedule_.policy().backfill.metric;
  const double procs =
      metric == Metric::seconds ? 1 : static_cast<double>(equivalence_key.resolved().slots.count);
  const double seconds = metric == Metric::procs ? 1 : static_cast<double>(position.walltime.count());
  return {largest_first_ ? procs * seconds : 0, schedule_.priority_of(equivalence_key, position, now_),
          position, longest};
}

void PriorityOrder::next(Seconds longest) {
  std::pop_heap(heads_.begin(), heads_.end());
  const Head last = heads_.back();
  heads_.pop_back();
  longest = std::min(longest, last.longest);
  if (longest == Seconds{}) return;
  // The class no longer exists if its last job has just started.
  const auto equivalents =
      schedule_.equivalence_classes().find(schedule_.jobs().at(last.position.job).equivalence_key);
  if (const auto position = equivalents == schedule_.equivalence_classes().end()
                                ? std::nullopt
                                : equivalents->second.next(last.position, longest)) {
    heads_.push_back(head(equivalents->first, *position, longest));
    std::push_heap(heads_.begin(), heads_.end());
  }
}

}  // namespace berth
