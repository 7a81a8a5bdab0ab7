#include "maui_policy/schedule/priority_order.hpp"

#include <algorithm>
#include <cmath>

namespace berth {

PriorityOrder::PriorityOrder(const Schedule& schedule, Time now, Purpose purpose)
    : schedule_(schedule),
      now_(now),
      largest_first_(purpose == Purpose::backfill &&
                     schedule.policy().backfill.order == BackfillPolicy::Order::best_fit),
      slack_(schedule.ranking().slack(schedule, now)) {
  if (purpose == Purpose::priority && std::isfinite(slack_)) {
    next_rank_ = schedule.ranking().ranks().begin();
    take_ranked_classes();
  } else if (purpose == Purpose::backfill) {
    take_backfill_classes();
  } else {
    for (const auto& [key, equivalents] : schedule.equivalence_classes()) {
      if (purpose == Purpose::priority ||
          (purpose == Purpose::idle_limits ? key.has_idle_limits : key.flags.preemptor))
        heads_.push_back(head(key, equivalents.front(), no_walltime));
    }
  }
  std::make_heap(heads_.begin(), heads_.end());
}

// The classes that share a FitKey lie side by side. If there are several, one look at the nodes rules out
// most of them before any priority is worked out.
void PriorityOrder::take_backfill_classes() {
  const Slots free = schedule_.timeline().free_now().total();
  const auto& classes = schedule_.equivalence_classes();
  for (auto first = classes.begin(); first != classes.end();) {
    const auto second = std::next(first);
    const bool has_several = second != classes.end() && second->first.fit_key == first->first.fit_key;
    const auto end = has_several ? classes.upper_bound(first->first.fit_key) : second;
    const Seconds longest = first->first.resolved().slots > free ? Seconds{}
                            : has_several                        ? longest_fitting(first->second.front().job)
                                                                 : no_walltime;
    for (; longest > Seconds{} && first != end; ++first) {
      if (!first->first.flags.no_backfill && first->second.shortest_walltime() <= longest)
        heads_.push_back(head(first->first, first->second.front(), longest));
    }
    first = end;
  }
}

// The longest walltime with which a job like this one fits now, or zero.
Seconds PriorityOrder::longest_fitting(JobKey example) const {
  PendingJobView pending = schedule_.view_of(example);
  // The example's own job reservation is in the way of the others.
  pending.job = -1;
  pending.walltime = Seconds(1);
  if (!Availability(schedule_.timeline(), pending, now_, now_).fit_now()) return {};
  for (pending.walltime = no_walltime; pending.walltime > Seconds{};) {
    const Availability availability(schedule_.timeline(), pending, now_, now_);
    if (availability.fit_now()) break;
    pending.walltime = availability.shorter_walltime();
  }
  return pending.walltime;
}

// Only a class that has been visited can vanish during the visit, so the iterator to the next one stays
// valid.
void PriorityOrder::take_ranked_classes() {
  if (!next_rank_) return;
  for (auto& next = *next_rank_; next != schedule_.ranking().ranks().end() &&
                                 (heads_.empty() || next->first.first + slack_ >= heads_.front().priority);
       ++next) {
    const Schedule::Entry& entry = schedule_.jobs().at(next->second);
    heads_.push_back(head(entry.equivalence_key, entry.position, no_walltime));
    std::push_heap(heads_.begin(), heads_.end());
    schedule_.ranking().count_visit();
  }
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
  take_next_of_class(last.position, std::min(longest, last.longest));
  take_ranked_classes();
}

void PriorityOrder::take_next_of_class(const QueuePosition& last, Seconds longest) {
  if (longest == Seconds{}) return;
  // The class no longer exists if its last job has just started.
  const auto equivalents =
      schedule_.equivalence_classes().find(schedule_.jobs().at(last.job).equivalence_key);
  if (equivalents == schedule_.equivalence_classes().end()) return;
  if (const auto position = equivalents->second.next(last, longest)) {
    heads_.push_back(head(equivalents->first, *position, longest));
    std::push_heap(heads_.begin(), heads_.end());
  }
}

}  // namespace berth
