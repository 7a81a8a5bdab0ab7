#include "maui_policy/available_slots.hpp"

#include <algorithm>

namespace berth {
namespace {

AvailableSlots available_if_up(const Load& load, const Cluster& cluster, NodeIndex index,
                               const ResolvedRequest& resolved, Contexts Fabric::*contexts) {
  const Node& node = cluster[index];
  const bool needs_empty_node = resolved.access_on(node) == Access::single_job && load.slots > Slots{};
  if (!resolved.allows(index) || load.exclusive || needs_empty_node ||
      (node.most_jobs && load.jobs >= *node.most_jobs))
    return {};
  AvailableSlots available{node.cores - load.slots};
  for (const Need& need : resolved.needs) {
    const std::int64_t capacity = node.capacity(need.resource);
    const std::int64_t free =
        capacity == Consumables::unlimited ? capacity : capacity - load.consumables[need.resource];
    available.slots = need.slots_within(free, available.slots);
    if (!resolved.is_uniform) available.consumables.set(need.resource, std::max<std::int64_t>(free, 0));
  }
  if (available.slots <= Slots{}) return {};
  available.spanning = available.slots;
  if (node.fabric) {
    const Contexts free = (*node.fabric).*contexts - load.contexts;
    available.spanning =
        std::clamp(resolved.ranks_per_context(*node.fabric) * free.count, Slots{}, available.slots);
  }
  return available;
}

}  // namespace

AvailableSlots available_beside(const Load& load, const Cluster& cluster, NodeIndex node,
                                const ResolvedRequest& resolved) {
  return cluster[node].up ? available_if_up(load, cluster, node, resolved, &Fabric::usable)
                          : AvailableSlots{};
}

AvailableSlotsOn available_now(const Cluster& cluster, const ResolvedRequest& resolved) {
  return [&](NodeIndex node) { return available_beside(cluster[node].load, cluster, node, resolved); };
}

AvailableSlotsOn available_when_idle(const Cluster& cluster, const ResolvedRequest& resolved) {
  return [&](NodeIndex node) { return available_if_up({}, cluster, node, resolved, &Fabric::installed); };
}

}  // namespace berth
