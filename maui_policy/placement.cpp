#include "maui_policy/placement.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <unordered_map>

#include "maui_policy/matching.hpp"

namespace berth {
namespace {

// Selects which of the two counts in AvailableSlots a search uses.
using Measure = Slots AvailableSlots::*;

// Lists the nodes that can take a chunk, after the named hosts have given their slots. Returns nothing if a
// named host has too few.
std::optional<std::vector<Candidate>> find_candidates(const ResolvedRequest& resolved, const Cluster& cluster,
                                                      std::span<const AvailableNode> available_nodes,
                                                      Measure measure) {
  std::unordered_map<NodeIndex, const HostSlots*> unmet;
  for (const HostSlots& host : resolved.named) unmet[host.node] = &host;

  std::vector<Candidate> candidates;
  candidates.reserve(available_nodes.size());
  for (const AvailableNode& each : available_nodes) {
    Candidate host{each.node, each.available.*measure, {}, false, each.available.consumables};
    if (const auto named = unmet.find(each.node); named != unmet.end()) {
      const HostSlots& taken = *named->second;
      if (host.available < taken.slots || taken.consumables.times_within(host.consumables) == 0)
        return std::nullopt;
      host.available -= taken.slots;
      host.consumables.add(taken.consumables, -1);
      host.in_use = true;
      unmet.erase(named);
      if (resolved.match.exact_node) continue;
    }
    for (std::size_t spec = 0; spec < resolved.chunk_specs.size(); ++spec) {
      const ChunkSpec& wanted = resolved.chunk_specs[spec];
      host.chunk_specs[spec] = host.available >= wanted.size && wanted.suits(cluster[host.node]) &&
                               (resolved.is_uniform || wanted.consumables.times_within(host.consumables) > 0);
    }
    if (host.chunk_specs.any()) candidates.push_back(std::move(host));
  }
  if (!unmet.empty()) return std::nullopt;
  return candidates;
}

// Adds the other hosts to the named ones, so that no node appears twice.
Placement merged(Placement named, const Placement& others, bool others_have_first_chunk) {
  std::unordered_map<NodeIndex, std::size_t> position;
  for (std::size_t index = 0; index < named.size(); ++index) position[named[index].node] = index;
  for (const HostSlots& host : others) {
    if (const auto found = position.find(host.node); found != position.end()) {
      named[found->second].slots += host.slots;
      named[found->second].consumables.add(host.consumables);
    } else {
      named.push_back(host);
    }
  }
  if (others_have_first_chunk)
    std::stable_partition(named.begin(), named.end(),
                          [&](const HostSlots& host) { return host.node == others.front().node; });
  return named;
}

Fit fit_unnamed(const ResolvedRequest& resolved, std::span<const Candidate> candidates) {
  if (resolved.match.exact_node) return {match_exactly(resolved.chunk_specs, candidates)};
  if (resolved.chunk_specs.size() == 1) return {pack_one_spec(resolved.chunk_specs.front(), candidates)};
  Fit found = pack_mixed_specs(resolved.chunk_specs, candidates);
  // The search has given up. One host for each chunk is also a legal packing, and the matching always finds
  // such a placement if there is one.
  if (!found.placement && !found.exhaustive)
    found.placement = match_exactly(resolved.chunk_specs, candidates);
  return found;
}

Fit fit_by(Measure measure, const ResolvedRequest& resolved, const Cluster& cluster,
           std::span<const AvailableNode> available_nodes) {
  const auto candidates = find_candidates(resolved, cluster, available_nodes, measure);
  if (!candidates) return {};
  if (resolved.chunk_specs.empty()) return {resolved.named};
  Fit found = fit_unnamed(resolved, *candidates);
  if (found.placement && !resolved.named.empty())
    found.placement = merged(resolved.named, *found.placement, resolved.chunk_specs.front().is_first);
  return found;
}

Fit fit_in_group(const ResolvedRequest& resolved, const Cluster& cluster,
                 std::span<const AvailableNode> available_nodes) {
  Fit by_cores = fit_by(&AvailableSlots::slots, resolved, cluster, available_nodes);
  const auto short_of_contexts = [](const AvailableNode& each) {
    return each.available.spanning < each.available.slots;
  };
  // A job on one host needs no contexts. Any other job is placed again if contexts limit some node.
  if (!by_cores.placement || by_cores.placement->size() == 1 ||
      std::ranges::none_of(available_nodes, short_of_contexts))
    return by_cores;
  return fit_by(&AvailableSlots::spanning, resolved, cluster, available_nodes);
}

// Tries each group of hosts that agree, as same= demands. The placement with the fewest hosts wins, and among
// equals the one with the most preferred host. No group is better than another in itself.
Fit fit_in_best_group(const ResolvedRequest& resolved, const Cluster& cluster,
                      std::span<const AvailableNode> available_nodes) {
  std::map<std::uint32_t, std::vector<AvailableNode>> groups;
  std::unordered_map<NodeIndex, std::size_t> rank_of;
  for (const AvailableNode& each : available_nodes) {
    groups[resolved.host_groups[each.node]].push_back(each);
    rank_of.emplace(each.node, rank_of.size());
  }
  const auto cost = [&](const Placement& placement) {
    std::size_t favourite = available_nodes.size();
    for (const HostSlots& host : placement) favourite = std::min(favourite, rank_of.at(host.node));
    return std::pair(placement.size(), favourite);
  };
  Fit best;
  for (const auto& [number, group] : groups) {
    Fit found = fit_in_group(resolved, cluster, group);
    best.exhaustive = best.exhaustive && found.exhaustive;
    if (found.placement && (!best.placement || cost(*found.placement) < cost(*best.placement)))
      best.placement = std::move(found.placement);
  }
  return best;
}

Fit fit_within_cap(const ResolvedRequest& resolved, const Cluster& cluster,
                   std::span<const AvailableNode> available_nodes) {
  Fit found = resolved.host_groups.empty() ? fit_in_group(resolved, cluster, available_nodes)
                                           : fit_in_best_group(resolved, cluster, available_nodes);
  // The search finds the placement with the fewest hosts, so if that one exceeds the cap, all others do.
  if (found.placement && resolved.most_hosts && std::ssize(*found.placement) > *resolved.most_hosts)
    found.placement.reset();
  return found;
}

std::vector<AvailableNode> those_in(const NodeSet& set, std::span<const AvailableNode> available_nodes) {
  std::vector<AvailableNode> members;
  std::ranges::copy_if(available_nodes, std::back_inserter(members),
                       [&](const AvailableNode& each) { return set[each.node]; });
  return members;
}

// Tries the job's node sets in the order of NODESETPRIORITYTYPE, and takes the first that has room.
Fit fit_in_node_set(const ResolvedRequest& resolved, const Cluster& cluster,
                    std::span<const AvailableNode> available_nodes) {
  using Priority = NodeSetPolicy::Priority;
  const NodeSetChoice& choice = resolved.node_sets;
  if (choice.sets.empty()) return fit_within_cap(resolved, cluster, available_nodes);

  const int sign = choice.priority == Priority::best_fit    ? 1
                   : choice.priority == Priority::worst_fit ? -1
                                                            : 0;
  std::multimap<Slots, const NodeSet*> in_order;
  for (const NodeSet& set : choice.sets) {
    Slots room;
    for (const AvailableNode& each : available_nodes) room += set[each.node] ? each.available.slots : Slots{};
    if (room >= resolved.slots) in_order.emplace(room * sign, &set);
  }
  Fit none;
  for (const auto& [rank, set] : in_order) {
    Fit found = fit_within_cap(resolved, cluster, those_in(*set, available_nodes));
    if (found.placement) return found;
    none.exhaustive = none.exhaustive && found.exhaustive;
  }
  return none;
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
    case AllocationPolicy::priority:
      std::ranges::stable_sort(order, std::greater{}, [&](NodeIndex node) {
        return node_priority(cluster[node], cluster[node].load);
      });
      break;
    case AllocationPolicy::fastest:
      std::ranges::stable_sort(order, std::greater{}, [&](NodeIndex node) {
        return std::pair(cluster[node].speed, cluster[node].proc_speed);
      });
      break;
  }
  return order;
}

Fit fit(const ResolvedRequest& resolved, const Cluster& cluster,
        std::span<const AvailableNode> available_nodes) {
  if (!resolved.why_impossible.empty()) return {};
  if (!resolved.preferred.empty()) {
    Fit found = fit_in_node_set(resolved, cluster, those_in(resolved.preferred, available_nodes));
    if (found.placement) return found;
  }
  return fit_in_node_set(resolved, cluster, available_nodes);
}

Fit fit(const ResolvedRequest& resolved, const Cluster& cluster, AllocationPolicy allocation,
        const AvailableSlotsOn& available_on) {
  std::vector<AvailableNode> available_nodes;
  for (const NodeIndex node : preference_order(cluster, allocation)) {
    if (AvailableSlots available = available_on(node); available.slots > Slots{})
      available_nodes.push_back({node, std::move(available)});
  }
  return fit(resolved, cluster, available_nodes);
}

bool fits_when_idle(const ResolvedRequest& resolved, const Cluster& cluster) {
  return fit(resolved, cluster, AllocationPolicy::first_available, available_when_idle(cluster, resolved))
      .placement.has_value();
}

}  // namespace berth
