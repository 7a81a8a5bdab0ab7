#include "maui_policy/schedule/availability.hpp"

#include <algorithm>

namespace berth {

Slots smallest_share(const Demand& demand) {
  Slots smallest = demand.slots;
  for (const Kind& kind : demand.kinds) smallest = std::min(smallest, kind.size);
  for (const Share& share : demand.named) smallest = std::min(smallest, share.slots);
  return smallest;
}

Outlook::Outlook(const Timeline& timeline, const Seeker& seeker, Time now, Time start, Heed heed)
    : timeline_(timeline),
      seeker_(seeker),
      now_(now),
      span_{start, seeker.walltime == no_walltime ? forever : start + seeker.walltime},
      heed_(heed),
      barred_from_(seeker.standings.size(), forever),
      affinities_(seeker.standings.size(), Standing::neutral) {
  for (std::size_t index = 0; index < seeker.standings.size(); ++index) {
    const ReservationRules& rules = timeline.reservations()[index].rules;
    if (seeker.standings[index] == Standing::barred) {
      if (heed >= Heed::reservations) barred_from_[index] = rules.bars_from(span_, timeline.utc_offset);
    } else if (const auto window = rules.window_after(start, timeline.utc_offset);
               window && window->start < span_.end) {
      affinities_[index] = seeker.standings[index];
    }
  }
}

bool Outlook::is_in_the_way(const Timeline::Booking& booking) const {
  if (booking.running) return booking.end(now_) > span_.start;
  return heed_ == Heed::planned_jobs && booking.job != seeker_.job && booking.span.end > span_.start &&
         booking.span.start < span_.end;
}

Load Outlook::load_at(Time moment, NodeIndex node) const {
  Load load = timeline_.cluster()[node].load;
  const Access access = seeker_.demand.access_on(timeline_.cluster()[node]);
  Slots held;
  for (const Timeline::Hold& hold : timeline_.holds_on(node)) {
    if (barred_from_[hold.reservation] <= moment) held += hold.slots;
  }
  for (const Timeline::Booking& booking : timeline_.bookings_on(node)) {
    if (!is_in_the_way(booking) || booking.end(now_) <= moment ||
        (!booking.running && booking.span.start > moment))
      continue;
    load.slots += booking.share.slots;
    load.memory += booking.memory;
    load.contexts += booking.share.contexts;
    ++load.jobs;
    if (booking.share.reserved) held -= booking.share.slots;
    const Access stricter = std::max(access, booking.share.access);
    if (stricter == Access::single_job || (stricter == Access::single_user && booking.user != seeker_.user))
      load.closed = true;
  }
  load.slots += std::max(held, Slots{});
  return load;
}

// A load rises only when a planned job or a reservation begins.
Load Outlook::load(NodeIndex node) const {
  Load peak = load_at(span_.start, node);
  const auto consider = [&](Time moment) {
    if (moment <= span_.start || moment == forever) return;
    const Load then = load_at(moment, node);
    peak = {std::max(peak.slots, then.slots), std::max(peak.memory, then.memory),
            std::max(peak.contexts, then.contexts), std::max(peak.jobs, then.jobs),
            peak.closed || then.closed};
  };
  for (const Timeline::Booking& booking : timeline_.bookings_on(node)) {
    if (!booking.running && is_in_the_way(booking)) consider(booking.span.start);
  }
  for (const Timeline::Hold& hold : timeline_.holds_on(node)) consider(barred_from_[hold.reservation]);
  return peak;
}

Standing Outlook::affinity(NodeIndex node) const {
  for (const Timeline::Hold& hold : timeline_.holds_on(node)) {
    if (affinities_[hold.reservation] != Standing::neutral) return affinities_[hold.reservation];
  }
  return Standing::neutral;
}

// Stops looking once no later node could change the answer.
std::vector<Offer> Outlook::shortlist() const {
  const Demand& demand = seeker_.demand;
  const FreeIndex& free = timeline_.free_now();
  std::vector<Offer> offers;
  if (demand.kinds.size() != 1 || !demand.named.empty() || !demand.host_groups.empty() ||
      std::ranges::any_of(affinities_, [](Standing each) { return each != Standing::neutral; })) {
    free.for_each_with(smallest_share(demand), [&](NodeIndex node) {
      offers.push_back({node, room(node)});
      return true;
    });
    return offers;
  }
  const Kind& kind = demand.kinds.front();
  if (free.count_with(kind.size) < (demand.match.exact_node ? kind.blocks : 1)) return offers;
  const std::int64_t most_blocks =
      demand.match.exact_node ? 1 : std::min(kind.blocks, free.most() / kind.size);
  const std::int64_t fewest_hosts = divide_rounding_up(kind.blocks, most_blocks);
  const auto gather = [&](Slots least) {
    std::int64_t ideal_hosts = 0;
    offers.clear();
    free.for_each_with(least, [&](NodeIndex node) {
      const Room here = kind.suits(timeline_.cluster()[node]) ? room(node) : Room{};
      if (here.slots >= least) offers.push_back({node, here});
      if ((fewest_hosts == 1 ? here.slots : here.spanning) >= kind.size * most_blocks) ++ideal_hosts;
      return ideal_hosts < fewest_hosts;
    });
  };
  if (fewest_hosts == 1 && kind.blocks > 1) gather(demand.slots);
  if (offers.empty()) gather(kind.size);
  return offers;
}

std::optional<Placement> Outlook::fit_now() const {
  return seeker_.demand.slots > timeline_.free_now().total() ? std::nullopt : fit(shortlist());
}

std::optional<Placement> Outlook::fit(std::vector<Offer> offers) const {
  if (!affinities_.empty())
    std::ranges::stable_sort(offers, std::greater{},
                             [this](const Offer& offer) { return affinity(offer.node); });
  return berth::fit(seeker_.demand, timeline_.cluster(), offers).placement;
}

Seconds Outlook::shorter_walltime() const {
  Time last_rise = span_.start;
  const auto& starts = timeline_.planned_starts();
  if (const auto after = starts.lower_bound(span_.end); after != starts.begin())
    last_rise = std::max(last_rise, *std::prev(after));
  for (const Time from : barred_from_) {
    if (from != forever) last_rise = std::max(last_rise, from);
  }
  return std::min(last_rise - span_.start, seeker_.walltime - Seconds(1));
}

}  // namespace berth
