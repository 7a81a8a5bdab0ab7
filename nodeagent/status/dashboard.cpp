#include "nodeagent/status/dashboard.hpp"

#include <algorithm>

namespace berth {

std::int64_t count_waiting(const Dashboard& dashboard) {
  std::int64_t waiting = 0;
  for (const auto& [rule, count] : dashboard.waiting_by_rule) waiting += count;
  return waiting;
}

std::int64_t count_free(const Holders& holders) { return std::ranges::count(holders, ""); }

Contexts free_contexts(const DashboardUnit& unit) {
  return unit.active ? std::max(Contexts{}, Contexts{count_free(unit.contexts)} - unit.held_outside)
                     : Contexts{};
}

Dashboard node_dashboard(const std::string& node, const Agent& agent, const Machine& machine) {
  Dashboard dashboard{node, {{node}}};
  std::map<CoreId, std::string> holder_of;
  for (const CoreId core : machine.cores) holder_of[core];
  std::map<int, Holders> on_unit;
  for (const std::string& job : agent.jobs()) {
    const auto grant = agent.grant_of(job);
    if (!grant) continue;
    dashboard.jobs.push_back({.id = job, .slots = grant->claim.ranks, .contexts = total(grant->contexts)});
    for (const CoreId core : grant->cores) holder_of[core] = job;
    for (const auto& [unit, count] : grant->contexts)
      on_unit[unit].insert(on_unit[unit].end(), static_cast<std::size_t>(count.count), job);
  }
  DashboardNode& shown = dashboard.nodes.front();
  for (const auto& [core, job] : holder_of) shown.cores.push_back(job);

  NodeUsage node_usage = agent.node_usage(machine.units);
  const ContextSupply supply = context_supply(machine.units, node_usage);
  for (const Unit& unit : machine.units) {
    if (unit.family != supply.family) continue;
    Holders& contexts = on_unit[unit.number];
    contexts.resize(std::max(contexts.size(), static_cast<std::size_t>(unit.contexts.count)));
    shown.units.push_back({unit.name, unit.active, contexts, node_usage.held_outside[unit.number]});
  }
  if (supply.family != nullptr && supply.free.empty())
    dashboard.faults.emplace_back("no adapter has an active port");
  return dashboard;
}

}  // namespace berth
