#include "maui_policy/placement.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <unordered_map>

#include "maui_policy/matching.hpp"

namespace berth {
namespace {

// Which of an offer's two figures counts.
using Measure = Slots Room::*;

// Nothing if a named host is too small.
std::optional<std::vector<Candidate>> find_candidates(const Demand& demand, const Cluster& cluster,
                                                      std::span<const Offer> offers, Measure measure) {
  std::unordered_map<NodeIndex, Slots> unmet;
  for (const Share& share : demand.named) unmet[share.node] = share.slots;

  std::vector<Candidate> candidates;
  candidates.reserve(offers.size());
  for (const Offer& offer : offers) {
    Candidate host{offer.node, offer.room.*measure, {}};
    if (const auto named = unmet.find(offer.node); named != unmet.end()) {
      if (host.room < named->second) return std::nullopt;
      host.room -= named->second;
      host.in_use = true;
      unmet.erase(named);
      if (demand.match.exact_node) continue;
    }
    for (std::size_t kind = 0; kind < demand.kinds.size(); ++kind) {
      host.kinds[kind] = host.room >= demand.kinds[kind].size && demand.kinds[kind].suits(cluster[host.node]);
    }
    if (host.kinds.any()) candidates.push_back(host);
  }
  if (!unmet.empty()) return std::nullopt;
  return candidates;
}

Placement merged(Placement named, const Placement& others) {
  std::unordered_map<NodeIndex, std::size_t> position;
  for (std::size_t index = 0; index < named.size(); ++index) position[named[index].node] = index;
  for (const Share& share : others) {
    if (const auto found = position.find(share.node); found != position.end()) {
      named[found->second].slots += share.slots;
    } else {
      named.push_back(share);
    }
  }
  return named;
}

Fit fit_unnamed(const Demand& demand, std::span<const Candidate> candidates) {
  if (demand.match.exact_node) return {match_exactly(demand.kinds, candidates)};
  if (demand.kinds.size() == 1) return {pack_one_kind(demand.kinds.front(), candidates)};
  Fit found = pack_mixed_kinds(demand.kinds, candidates);
  // A host for each block is a legal packing too, and a matching never misses one.
  if (!found.placement && !found.exhaustive) found.placement = match_exactly(demand.kinds, candidates);
  return found;
}

Fit fit_by(Measure measure, const Demand& demand, const Cluster& cluster, std::span<const Offer> offers) {
  const auto candidates = find_candidates(demand, cluster, offers, measure);
  if (!candidates) return {};
  if (demand.kinds.empty()) return {demand.named};
  Fit found = fit_unnamed(demand, *candidates);
  if (found.placement && !demand.named.empty()) found.placement = merged(demand.named, *found.placement);
  return found;
}

Fit fit_in_group(const Demand& demand, const Cluster& cluster, std::span<const Offer> offers) {
  Fit by_cores = fit_by(&Room::slots, demand, cluster, offers);
  const auto short_of_contexts = [](const Offer& offer) { return offer.room.spanning < offer.room.slots; };
  // A job on one host needs no contexts.
  if (!by_cores.placement || by_cores.placement->size() == 1 ||
      std::ranges::none_of(offers, short_of_contexts))
    return by_cores;
  return fit_by(&Room::spanning, demand, cluster, offers);
}

// The fewest hosts win, and then the favourite host. No group ranks above another.
Fit fit_in_best_group(const Demand& demand, const Cluster& cluster, std::span<const Offer> offers) {
  std::map<std::uint32_t, std::vector<Offer>> groups;
  std::unordered_map<NodeIndex, std::size_t> rank_of;
  for (const Offer& offer : offers) {
    groups[demand.host_groups[offer.node]].push_back(offer);
    rank_of.emplace(offer.node, rank_of.size());
  }
  const auto cost = [&](const Placement& placement) {
    std::size_t favourite = offers.size();
    for (const Share& share : placement) favourite = std::min(favourite, rank_of.at(share.node));
    return std::pair(placement.size(), favourite);
  };
  Fit best;
  for (const auto& [number, group] : groups) {
    Fit found = fit_in_group(demand, cluster, group);
    best.exhaustive = best.exhaustive && found.exhaustive;
    if (found.placement && (!best.placement || cost(*found.placement) < cost(*best.placement)))
      best.placement = std::move(found.placement);
  }
  return best;
}

}  // namespace

std::vector<NodeIndex> preference_order(const Cluster& cluster, AllocationPolicy allocation) {
  std::vector<NodeIndex> order(cluster.size());
  std::iota(order.begin(), order.end(), 0);
  switch (allocation) {
    case AllocationPolicy::first_available: break;
    case AllocationPolicy::last_available: std::ranges::reverse(order); break;
    case AllocationPolicy::min_resource:
      std::ranges::stable_sort(order, std::less{}, [&](NodeIndex node) { return cluster[node].cores; });
      break;
    case AllocationPolicy::cpu_load:
      std::ranges::stable_sort(order, std::greater{}, [&](NodeIndex node) { return cluster[node].free(); });
      break;
  }
  return order;
}

Fit fit(const Demand& demand, const Cluster& cluster, std::span<const Offer> offers) {
  if (!demand.obstacle.empty()) return {};
  Fit found = demand.host_groups.empty() ? fit_in_group(demand, cluster, offers)
                                         : fit_in_best_group(demand, cluster, offers);
  // The search finds the placement with the fewest hosts, so if that one exceeds the cap, all others do.
  if (found.placement && demand.most_hosts && std::ssize(*found.placement) > *demand.most_hosts)
    found.placement.reset();
  return found;
}

Fit fit(const Demand& demand, const Cluster& cluster, AllocationPolicy allocation, const RoomOf& room_of) {
  std::vector<Offer> offers;
  for (const NodeIndex node : preference_order(cluster, allocation)) {
    if (const Room room = room_of(node); room.slots > Slots{}) offers.push_back({node, room});
  }
  return fit(demand, cluster, offers);
}

bool fits_when_idle(const Demand& demand, const Cluster& cluster) {
  return fit(demand, cluster, AllocationPolicy::first_available, room_when_idle(cluster, demand))
      .placement.has_value();
}

}  // namespace berth
