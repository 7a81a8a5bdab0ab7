#include "maui_policy/schedule/node_load.hpp"

#include <algorithm>
#include <cmath>

namespace berth {
namespace {

// After this long, the one-minute load average has lost 98% of an ended job's load.
constexpr Seconds settling_time = std::chrono::minutes(4);

Slots whole_slots(double load) {
  return {static_cast<std::int64_t>(
      std::clamp(std::floor(load), 0.0, static_cast<double>(most_slots_per_node.count)))};
}

// How many of the slots that no job has are lost to a load average of `load`.
Slots slots_lost(const Node& node, Slots given, double load, const LoadPolicy& policy) {
  const Slots free = std::max(node.cores - given, Slots{});
  Slots lost = policy.counts_procs ? whole_slots(load - static_cast<double>(given.count)) : Slots{};
  if (const auto most = node.max_load ? node.max_load : policy.max_load) {
    // An idle node's own daemons must not cost it a slot.
    constexpr double allowance = 0.5;
    const Slots offered = policy.adjusts_procs ? whole_slots(*most + allowance - load)
                          : load < *most       ? free
                                               : Slots{};
    lost = std::max(lost, free - offered);
  }
  return std::clamp(lost, Slots{}, free);
}

}  // namespace

bool needs_measurements(const Site& site) {
  const LoadPolicy& policy = site.policy.load;
  return policy.counts_procs || policy.counts_memory || policy.max_load ||
         std::ranges::any_of(site.cluster, [](const Node& node) {
           return node.max_load || (node.formula && (*node.formula)[NodeTerm::load] != 0);
         });
}

void NodeLoadMonitor::update(Schedule& schedule, NodeIndex index, const NodeMeasurement& measurement,
                             Time now) {
  Node node = schedule.timeline().cluster()[index];
  Slots slots = node.load.slots;
  Bytes memory;
  for (const Timeline::AllocationOnNode& on_node : schedule.timeline().allocations_on(index)) {
    if (!on_node.running) continue;
    slots += on_node.host.slots;
    memory += Bytes{on_node.host.consumables[resource::memory]};
  }
  RecentUse& recent = recent_[node.name];
  if (recent.until <= now) recent = {};
  if (slots >= recent.slots) recent = {slots, std::max(memory, recent.memory), now + settling_time};

  const LoadPolicy& policy = schedule.policy().load;
  Overload overload;
  if (const auto load = measurement.load_average)
    overload.slots =
        slots_lost(node, slots, *load - static_cast<double>((recent.slots - slots).count), policy);
  if (policy.counts_memory && measurement.memory_in_use)
    overload.memory = std::max(*measurement.memory_in_use - std::max(memory, recent.memory), Bytes{});
  if (overload == node.overload && measurement.load_average == node.load_average) return;
  node.overload = overload;
  node.load_average = measurement.load_average;
  schedule.update(index, node);
}

}  // namespace berth
