#include "maui_policy/schedule/earliest_start.hpp"

#include <algorithm>

namespace berth {
namespace {

// Steps forward through the times at which an allocation or a reservation ends, or at which the job's advres=
// reservation begins. Only then can a node gain available slots, so each step recounts only the nodes that
// have changed. A placement is tried only when the total of the usable slots could be enough.
class EarliestStartSearch {
 public:
  EarliestStartSearch(const Timeline& timeline, const PendingJobView& pending, Time now)
      : timeline_(timeline),
        pending_(pending),
        now_(now),
        smallest_(fewest_slots_per_host(pending.resolved)),
        usable_(timeline.cluster().size(), unvisited),
        next_allocation_(timeline.allocations().begin()),
        last_change_(now) {
    for (std::size_t index = 0; index < pending.affinities.size(); ++index)
      releases_.push_back(next_release_after(index, now));
  }

  std::optional<PossibleStart> run() {
    for (Time time = now_; time != forever; time = next_time()) {
      const Availability availability(timeline_, pending_, now_, time);
      if (time == now_) {
        timeline_.free_now().for_each_with(smallest_, [&](NodeIndex node) {
          look_at(node, availability);
          return true;
        });
      } else {
        look_at_changes(time, availability);
      }
      if (total_usable_ < pending_.resolved.slots || availability.short_global_need() != nullptr ||
          !availability.is_within_own_reservation())
        continue;
      if (auto placement = try_placing(availability)) return PossibleStart{time, *std::move(placement)};
    }
    return std::nullopt;
  }

 private:
  static constexpr Slots unvisited{-1};

  Time next_release_after(std::size_t reservation, Time time) const {
    const ReservationRules& rules = timeline_.reservations()[reservation].rules;
    if (pending_.affinities[reservation] == ReservationAffinity::denied)
      return rules.next_release_after(time, timeline_.clock);
    return pending_.resolved.reservation == reservation ? rules.next_start_after(time, timeline_.clock)
                                                        : forever;
  }

  Time next_time() const {
    Time next = next_allocation_ == timeline_.allocations().end()
                    ? forever
                    : std::max(next_allocation_->first.first, now_ + Seconds(1));
    for (std::size_t index = 0; index < releases_.size(); ++index) {
      // After a whole week without any other change, a weekly reservation only repeats what has failed.
      const bool repeats = !timeline_.reservations()[index].rules.weekly.empty();
      if (!repeats || releases_[index] <= last_change_ + week) next = std::min(next, releases_[index]);
    }
    return next;
  }

  void look_at_changes(Time time, const Availability& availability) {
    for (; next_allocation_ != timeline_.allocations().end() && next_allocation_->first.first <= time;
         ++next_allocation_) {
      for (const HostAllocation& host : next_allocation_->second.hosts) look_at(host.node, availability);
      last_change_ = time;
    }
    for (std::size_t index = 0; index < releases_.size(); ++index) {
      if (releases_[index] > time) continue;
      const Reservation& reservation = timeline_.reservations()[index];
      for (const HostSlots& host : reservation.placement) look_at(host.node, availability);
      releases_[index] = next_release_after(index, time);
      if (reservation.rules.weekly.empty()) last_change_ = time;
    }
  }

  // An upper bound on how many of the node's available slots the job could use.
  Slots usable_part(Slots available, NodeIndex node) const {
    const ResolvedRequest& resolved = pending_.resolved;
    if (available < smallest_) return {};
    if (resolved.chunk_specs.size() != 1 || !resolved.named.empty()) return available;
    if (!resolved.chunk_specs.front().suits(timeline_.cluster()[node])) return {};
    return resolved.match.exact_node ? smallest_ : smallest_ * (available / smallest_);
  }

  AvailableSlots look_at(NodeIndex node, const Availability& availability) {
    AvailableSlots available = availability.slots_on(node);
    const Slots usable = usable_part(available.slots, node);
    if (usable_[node] == unvisited) {
      if (usable == Slots{}) return available;
      visited_.push_back(node);
      usable_[node] = {};
    }
    total_usable_ += usable - usable_[node];
    usable_[node] = usable;
    return available;
  }

  std::optional<Placement> try_placing(const Availability& availability) {
    std::vector<AvailableNode> available_nodes;
    for (const NodeIndex node : visited_) {
      if (usable_[node] > Slots{}) available_nodes.push_back({node, look_at(node, availability)});
    }
    if (total_usable_ < pending_.resolved.slots) return std::nullopt;
    std::ranges::sort(available_nodes, [&](const AvailableNode& a, const AvailableNode& b) {
      return timeline_.free_now().prefers(a.node, b.node);
    });
    return availability.fit(std::move(available_nodes));
  }

  const Timeline& timeline_;
  const PendingJobView& pending_;
  Time now_;
  Slots smallest_;
  // Each node's usable slots when it was last counted. The true number may have fallen since, but not risen.
  std::vector<Slots> usable_;
  std::vector<NodeIndex> visited_;
  Slots total_usable_;
  Timeline::Allocations::const_iterator next_allocation_;
  // For each reservation that denies the job, the next time at which it ends. For the job's advres=
  // reservation, the next time at which it begins. For the others, `forever`.
  std::vector<Time> releases_;
  Time last_change_;
};

}  // namespace

std::optional<PossibleStart> earliest_start(const Timeline& timeline, const PendingJobView& pending,
                                            Time now) {
  if (!pending.resolved.why_impossible.empty()) return std::nullopt;
  return EarliestStartSearch(timeline, pending, now).run();
}

}  // namespace berth
