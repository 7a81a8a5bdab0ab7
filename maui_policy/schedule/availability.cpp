#include "maui_policy/schedule/availability.hpp"

#include <algorithm>

namespace berth {
namespace {

// Rules out, at little cost, the nodes on which running jobs leave too little of some resource for that many
// of a job's slots. A busy cluster has many nodes with free cores but no free GPU or memory.
class ResourceFilter {
 public:
  ResourceFilter(const Timeline& timeline, const ResolvedRequest& resolved, Slots slots) {
    for (const Need& need : resolved.needs) {
      if (const auto left = timeline.amounts_left(need.resource); !left.empty())
        conditions_.push_back({left, need.amount_for(slots)});
    }
  }

  bool rules_out(NodeIndex node) const {
    return std::ranges::any_of(conditions_,
                               [&](const Condition& each) { return each.left[node] < each.least; });
  }

 private:
  struct Condition {
    std::span<const std::int64_t> left;
    std::int64_t least;
  };
  std::vector<Condition> conditions_;
};

}  // namespace

Slots fewest_slots_per_host(const ResolvedRequest& resolved) {
  Slots smallest = resolved.slots;
  for (const ChunkSpec& spec : resolved.chunk_specs) smallest = std::min(smallest, spec.size);
  for (const HostSlots& host : resolved.named) smallest = std::min(smallest, host.slots);
  return smallest;
}

Availability::Availability(const Timeline& timeline, const PendingJobView& pending, Time now, Time start,
                           Constraints constraints)
    : timeline_(timeline),
      pending_(pending),
      now_(now),
      span_{start, pending.walltime == no_walltime ? forever : start + pending.walltime},
      constraints_(constraints),
      excluded_from_(pending.affinities.size(), forever),
      affinities_(pending.affinities.size(), ReservationAffinity::neutral) {
  for (std::size_t index = 0; index < pending.affinities.size(); ++index) {
    const ReservationRules& rules = timeline.reservations()[index].rules;
    if (pending.affinities[index] == ReservationAffinity::denied) {
      if (constraints >= Constraints::reservations)
        excluded_from_[index] = rules.excludes_from(span_, timeline.clock);
    } else if (const auto window = rules.window_after(start, timeline.clock);
               window && window->start < span_.end) {
      affinities_[index] = pending.affinities[index];
    }
  }
}

bool Availability::is_in_the_way(const Timeline::AllocationOnNode& on_node) const {
  if (on_node.running) return on_node.end(now_) > span_.start;
  return constraints_ == Constraints::job_reservations && on_node.job != pending_.job &&
         on_node.span.end > span_.start && on_node.span.start < span_.end;
}

bool Availability::is_overloaded_at(Time moment, NodeIndex node) const {
  if (timeline_.cluster()[node].overload == Overload{}) return false;
  std::optional<Time> last_end;
  for (const Timeline::AllocationOnNode& on_node : timeline_.allocations_on(node)) {
    if (on_node.running) last_end = std::max(last_end.value_or(now_), on_node.end(now_));
  }
  return last_end.value_or(forever) > moment;
}

Load Availability::load_at(Time moment, NodeIndex node) const {
  Load load = timeline_.cluster()[node].load;
  const Access access = pending_.resolved.access_on(timeline_.cluster()[node]);
  Slots reserved;
  for (const Timeline::ReservedSlots& kept : timeline_.reserved_slots_on(node)) {
    if (excluded_from_[kept.reservation] <= moment) reserved += kept.slots;
  }
  for (const Timeline::AllocationOnNode& on_node : timeline_.allocations_on(node)) {
    if (!is_in_the_way(on_node) || on_node.end(now_) <= moment ||
        (!on_node.running && on_node.span.start > moment))
      continue;
    load.slots += on_node.host.slots;
    for (const Need& need : pending_.resolved.needs)
      load.consumables.add(need.resource, on_node.host.consumables[need.resource]);
    load.contexts += on_node.host.contexts;
    // This is a suspended job, as a preemptor sees it.
    if (on_node.host.slots == Slots{}) continue;
    ++load.jobs;
    if (on_node.host.within_reservation) reserved -= on_node.host.slots;
    const Access stricter = std::max(access, on_node.host.access);
    if (stricter == Access::single_job || (stricter == Access::single_user && on_node.user != pending_.user))
      load.exclusive = true;
  }
  load.slots += std::max(reserved, Slots{});
  if (is_overloaded_at(moment, node)) {
    const Overload& overload = timeline_.cluster()[node].overload;
    load.slots += overload.slots;
    load.consumables.add(resource::memory, overload.memory.count);
  }
  return load;
}

// The load on a node rises only when a reservation of either kind begins, so only those moments are checked.
Load Availability::load(NodeIndex node) const {
  Load peak = load_at(span_.start, node);
  const auto consider = [&](Time moment) {
    if (moment <= span_.start || moment == forever) return;
    const Load then = load_at(moment, node);
    peak.slots = std::max(peak.slots, then.slots);
    peak.consumables.raise_to(then.consumables);
    peak.contexts = std::max(peak.contexts, then.contexts);
    peak.jobs = std::max(peak.jobs, then.jobs);
    peak.exclusive = peak.exclusive || then.exclusive;
  };
  for (const Timeline::AllocationOnNode& on_node : timeline_.allocations_on(node)) {
    if (!on_node.running && is_in_the_way(on_node)) consider(on_node.span.start);
  }
  for (const Timeline::ReservedSlots& kept : timeline_.reserved_slots_on(node))
    consider(excluded_from_[kept.reservation]);
  return peak;
}

ReservationAffinity Availability::affinity(NodeIndex node) const {
  for (const Timeline::ReservedSlots& kept : timeline_.reserved_slots_on(node)) {
    if (affinities_[kept.reservation] != ReservationAffinity::neutral) return affinities_[kept.reservation];
  }
  return ReservationAffinity::neutral;
}

// Whether any node, however late in the usual order, might give the job a better placement.
bool Availability::needs_every_node() const {
  const ResolvedRequest& resolved = pending_.resolved;
  return resolved.chunk_specs.size() != 1 || !resolved.named.empty() ||
         (!resolved.host_groups.empty() && resolved.chunk_specs.front().chunks > 1) ||
         !resolved.preferred.empty() || !resolved.node_sets.sets.empty() ||
         timeline_.allocation_policy() == AllocationPolicy::priority ||
         std::ranges::any_of(affinities_,
                             [](ReservationAffinity each) { return each != ReservationAffinity::neutral; });
}

// Lists the nodes that are worth passing to fit(). For a request with one size of chunk and no other
// conditions, the list ends as soon as it has enough hosts that no later node could improve on.
std::vector<AvailableNode> Availability::candidate_nodes() const {
  const ResolvedRequest& resolved = pending_.resolved;
  const FreeSlotIndex& free = timeline_.free_now();
  std::vector<AvailableNode> available_nodes;
  if (needs_every_node()) {
    free.for_each_with(fewest_slots_per_host(resolved), [&](NodeIndex node) {
      available_nodes.push_back({node, slots_on(node)});
      return true;
    });
    return available_nodes;
  }
  const ChunkSpec& spec = resolved.chunk_specs.front();
  if (free.count_with(spec.size) < (resolved.match.exact_node ? spec.chunks : 1)) return available_nodes;
  const std::int64_t most_chunks =
      resolved.match.exact_node ? 1 : std::min(spec.chunks, free.most() / spec.size);
  const std::int64_t fewest_hosts = divide_rounding_up(spec.chunks, most_chunks);
  available_nodes.reserve(static_cast<std::size_t>(std::min(fewest_hosts, free.count_with(spec.size))));
  const auto gather = [&](Slots least) {
    std::int64_t ideal_hosts = 0;
    available_nodes.clear();
    const ResourceFilter filter(timeline_, resolved, least);
    free.for_each_with(least, [&](NodeIndex node) {
      if (filter.rules_out(node)) return true;
      const AvailableSlots here = spec.suits(timeline_.cluster()[node]) ? slots_on(node) : AvailableSlots{};
      if (here.slots >= least) available_nodes.push_back({node, here});
      if ((fewest_hosts == 1 ? here.slots : here.spanning) >= spec.size * most_chunks) ++ideal_hosts;
      return ideal_hosts < fewest_hosts;
    });
  };
  if (fewest_hosts == 1 && spec.chunks > 1) gather(resolved.slots);
  if (available_nodes.empty()) gather(spec.size);
  return available_nodes;
}

const GlobalNeed* Availability::short_global_need() const {
  const GlobalResources::Query query{span_, now_, pending_.job,
                                     constraints_ == Constraints::job_reservations};
  for (const GlobalNeed& need : pending_.resolved.global_needs) {
    if (!timeline_.global_resources().stays_within(need.resource, need.capacity - need.amount, query))
      return &need;
  }
  return nullptr;
}

bool Availability::is_within_own_reservation() const {
  const auto& own = pending_.resolved.reservation;
  if (!own) return true;
  const auto window = timeline_.reservations()[*own].rules.window_after(span_.start, timeline_.clock);
  return pending_.affinities[*own] != ReservationAffinity::denied && window && window->start <= span_.start;
}

std::optional<Placement> Availability::fit_now() const {
  if (pending_.resolved.slots > timeline_.free_now().total() || short_global_need() != nullptr ||
      !is_within_own_reservation())
    return std::nullopt;
  return fit(candidate_nodes());
}

void Availability::sort_by_node_priority(std::vector<AvailableNode>& available_nodes) const {
  std::vector<double> priorities(timeline_.cluster().size());
  for (const AvailableNode& each : available_nodes) {
    const Node& node = timeline_.cluster()[each.node];
    Load load = node.load;
    for (const Timeline::AllocationOnNode& on_node : timeline_.allocations_on(each.node)) {
      if (!on_node.running || !is_in_the_way(on_node)) continue;
      load.slots += on_node.host.slots;
      load.consumables.add(resource::memory, on_node.host.consumables[resource::memory]);
      ++load.jobs;
    }
    priorities[each.node] = node_priority(node, load);
  }
  std::ranges::stable_sort(available_nodes, std::greater{},
                           [&](const AvailableNode& each) { return priorities[each.node]; });
}

std::optional<Placement> Availability::fit(std::vector<AvailableNode> available_nodes) const {
  if (timeline_.allocation_policy() == AllocationPolicy::priority) sort_by_node_priority(available_nodes);
  if (!affinities_.empty())
    std::ranges::stable_sort(available_nodes, std::greater{},
                             [this](const AvailableNode& each) { return affinity(each.node); });
  return berth::fit(pending_.resolved, timeline_.cluster(), available_nodes).placement;
}

Seconds Availability::shorter_walltime() const {
  Time last_rise = span_.start;
  const auto& starts = timeline_.reserved_starts();
  if (const auto after = starts.lower_bound(span_.end); after != starts.begin())
    last_rise = std::max(last_rise, *std::prev(after));
  for (const Time from : excluded_from_) {
    if (from != forever) last_rise = std::max(last_rise, from);
  }
  return std::min(last_rise - span_.start, pending_.walltime - Seconds(1));
}

}  // namespace berth
