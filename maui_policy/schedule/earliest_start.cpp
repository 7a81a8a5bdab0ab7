#include <algorithm>

#include "maui_policy/schedule/availability.hpp"

namespace berth {
namespace {

// Walks forward in time. A node's room can grow only when a stay or a reservation on it ends, so only those
// nodes are looked at again, and a placement is tried only when the sum of the room could be enough.
class Sweep {
 public:
  Sweep(const Timeline& timeline, const Seeker& seeker, Time now)
      : timeline_(timeline),
        seeker_(seeker),
        now_(now),
        smallest_(smallest_share(seeker.demand)),
        usable_(timeline.cluster().size(), unseen),
        next_stay_(timeline.stays().begin()),
        last_change_(now) {
    for (std::size_t index = 0; index < seeker.standings.size(); ++index)
      openings_.push_back(seeker.standings[index] == Standing::barred ? opening_after(index, now) : forever);
  }

  std::optional<Opening> run() {
    for (Time time = now_; time != forever; time = next_time()) {
      const Outlook outlook(timeline_, seeker_, now_, time);
      if (time == now_) {
        timeline_.free_now().for_each_with(smallest_, [&](NodeIndex node) {
          look_at(node, outlook);
          return true;
        });
      } else {
        look_at_changes(time, outlook);
      }
      if (supply_ < seeker_.demand.slots) continue;
      if (auto placement = try_placing(outlook)) return Opening{time, *std::move(placement)};
    }
    return std::nullopt;
  }

 private:
  static constexpr Slots unseen{-1};

  Time opening_after(std::size_t reservation, Time time) const {
    return timeline_.reservations()[reservation].rules.opening_after(time, timeline_.utc_offset);
  }

  Time next_time() const {
    Time next = next_stay_ == timeline_.stays().end() ? forever
                                                      : std::max(next_stay_->first.first, now_ + Seconds(1));
    for (std::size_t index = 0; index < openings_.size(); ++index) {
      // A weekly reservation has nothing new to offer after a whole week without another change.
      const bool repeats = !timeline_.reservations()[index].rules.weekly.empty();
      if (!repeats || openings_[index] <= last_change_ + week) next = std::min(next, openings_[index]);
    }
    return next;
  }

  void look_at_changes(Time time, const Outlook& outlook) {
    for (; next_stay_ != timeline_.stays().end() && next_stay_->first.first <= time; ++next_stay_) {
      for (const Allotment& share : next_stay_->second.hosts) look_at(share.node, outlook);
      last_change_ = time;
    }
    for (std::size_t index = 0; index < openings_.size(); ++index) {
      if (openings_[index] > time) continue;
      const Reservation& reservation = timeline_.reservations()[index];
      for (const Share& share : reservation.shares) look_at(share.node, outlook);
      openings_[index] = opening_after(index, time);
      if (reservation.rules.weekly.empty()) last_change_ = time;
    }
  }

  // At least as many slots as the job could take of this room.
  Slots usable_part(Slots room, NodeIndex node) const {
    const Demand& demand = seeker_.demand;
    if (room < smallest_) return {};
    if (demand.kinds.size() != 1 || !demand.named.empty()) return room;
    if (!demand.kinds.front().suits(timeline_.cluster()[node])) return {};
    return demand.match.exact_node ? smallest_ : smallest_ * (room / smallest_);
  }

  Room look_at(NodeIndex node, const Outlook& outlook) {
    const Room room = outlook.room(node);
    const Slots usable = usable_part(room.slots, node);
    if (usable_[node] == unseen) {
      if (usable == Slots{}) return room;
      seen_.push_back(node);
      usable_[node] = {};
    }
    supply_ += usable - usable_[node];
    usable_[node] = usable;
    return room;
  }

  std::optional<Placement> try_placing(const Outlook& outlook) {
    std::vector<Offer> offers;
    for (const NodeIndex node : seen_) {
      if (usable_[node] > Slots{}) offers.push_back({node, look_at(node, outlook)});
    }
    if (supply_ < seeker_.demand.slots) return std::nullopt;
    std::ranges::sort(
        offers, [&](const Offer& a, const Offer& b) { return timeline_.free_now().prefers(a.node, b.node); });
    return outlook.fit(std::move(offers));
  }

  const Timeline& timeline_;
  const Seeker& seeker_;
  Time now_;
  Slots smallest_;
  // For each node, as it was last seen. The truth may since have become less, but not more.
  std::vector<Slots> usable_;
  std::vector<NodeIndex> seen_;
  Slots supply_;
  Timeline::Stays::const_iterator next_stay_;
  std::vector<Time> openings_;
  Time last_change_;
};

}  // namespace

std::optional<Opening> earliest_opening(const Timeline& timeline, const Seeker& seeker, Time now) {
  if (!seeker.demand.obstacle.empty()) return std::nullopt;
  return Sweep(timeline, seeker, now).run();
}

}  // namespace berth
