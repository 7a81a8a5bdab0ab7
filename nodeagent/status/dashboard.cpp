#include "nodeagent/status/dashboard.hpp"

#include <algorithm>

namespace berth {

std::int64_t count_free(const Holders& holders) { return std::ranges::count(holders, ""); }

Contexts free_contexts(const BoardUnit& unit) {
  return unit.active ? std::max(Contexts{}, Contexts{count_free(unit.contexts)} - unit.held_outside)
                     : Contexts{};
}

Board node_board(const std::string& node, const Agent& agent, const Machine& machine) {
  Board board{node, {{node}}};
  std::map<CoreId, std::string> holder_of;
  for (const CoreId core : machine.cores) holder_of[core];
  std::map<int, Holders> on_unit;
  for (const std::string& job : agent.jobs()) {
    const auto grant = agent.grant_of(job);
    if (!grant) continue;
    board.jobs.push_back({.id = job, .slots = grant->claim.ranks, .contexts = total(grant->contexts)});
    for (const CoreId core : grant->cores) holder_of[core] = job;
    for (const auto& [unit, count] : grant->contexts)
      on_unit[unit].insert(on_unit[unit].end(), static_cast<std::size_t>(count.count), job);
  }
  BoardNode& shown = board.nodes.front();
  for (const auto& [core, job] : holder_of) shown.cores.push_back(job);

  Holdings holdings = agent.holdings(machine.units);
  const ContextSupply supply = context_supply(machine.units, holdings);
  for (const Unit& unit : machine.units) {
    if (unit.family != supply.family) continue;
    Holders& contexts = on_unit[unit.number];
    contexts.resize(std::max(contexts.size(), static_cast<std::size_t>(unit.contexts.count)));
    shown.units.push_back({unit.name, unit.active, contexts, holdings.held_outside[unit.number]});
  }
  if (supply.family != nullptr && supply.free.empty())
    board.faults.emplace_back("no adapter has an active port");
  return board;
}

}  // namespace berth
