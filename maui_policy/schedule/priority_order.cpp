#include "maui_policy/schedule/priority_order.hpp"

#include <algorithm>

namespace berth {

Walk::Walk(const Schedule& schedule, Time now, Purpose purpose)
    : schedule_(schedule),
      now_(now),
      largest_first_(purpose == Purpose::backfill &&
                     schedule.policy().backfill.order == BackfillPolicy::Order::best_fit) {
  const Slots free = schedule.timeline().free_now().total();
  for (const auto& [profile, line] : schedule.lines()) {
    if (purpose == Purpose::priority || profile.footprint.shape->demand.slots <= free)
      heads_.push_back(head(profile, line.front(), no_walltime));
  }
  std::make_heap(heads_.begin(), heads_.end());
}

Walk::Head Walk::head(const Profile& profile, const Turn& turn, Seconds longest) const {
  using Metric = BackfillPolicy::Metric;
  const Metric metric = schedule_.policy().backfill.metric;
  const double procs =
      metric == Metric::seconds ? 1 : static_cast<double>(profile.footprint.shape->demand.slots.count);
  const double seconds = metric == Metric::procs ? 1 : static_cast<double>(turn.walltime.count());
  return {largest_first_ ? procs * seconds : 0, schedule_.priority_of(profile, turn, now_), turn, longest};
}

void Walk::next(Seconds longest) {
  std::pop_heap(heads_.begin(), heads_.end());
  const Head last = heads_.back();
  heads_.pop_back();
  longest = std::min(longest, last.longest);
  if (longest == Seconds{}) return;
  // The line is gone if its last job has started.
  const auto line = schedule_.lines().find(schedule_.jobs().at(last.turn.job).profile);
  if (const auto turn =
          line == schedule_.lines().end() ? std::nullopt : line->second.next(last.turn, longest)) {
    heads_.push_back(head(line->first, *turn, longest));
    std::push_heap(heads_.begin(), heads_.end());
  }
}

}  // namespace berth
