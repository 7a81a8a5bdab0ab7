#include "nodeagent/grant.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <tuple>

#include "base/text.hpp"

namespace berth {
namespace {

Contexts on_unit(const ContextsByUnit& contexts, int unit) {
  const auto found = contexts.find(unit);
  return found == contexts.end() ? Contexts{} : found->second;
}

// A node's jobs use one family of adapters: that of the first active unit, or else of the first unit.
const AdapterFamily* family_in_use(const std::vector<Unit>& units) {
  if (units.empty()) return nullptr;
  const auto active = std::ranges::find_if(units, &Unit::active);
  return (active == units.end() ? units.front() : *active).family;
}

// Prefers GPUs that no other queue's job uses, then those beside the ones chosen so far, then those with
// enough free cores near them, and then those with enough other free GPUs beside them. So a job stays on one
// socket where it can.
std::vector<Gpu> choose_gpus(std::vector<Gpu> free, std::int64_t count, const std::vector<CoreId>& free_cores,
                             Slots ranks) {
  std::vector<Gpu> chosen;
  while (std::ssize(chosen) < count) {
    const auto score = [&](const Gpu& gpu) {
      const auto is_beside = [&](const Gpu& other) { return other.near_cores == gpu.near_cores; };
      const auto near =
          std::ranges::count_if(free_cores, [&](CoreId core) { return gpu.near_cores.contains(core); });
      return std::tuple(!gpu.is_in_use, std::ranges::count_if(chosen, is_beside),
                        std::min<std::int64_t>(near, ranks.count),
                        std::min<std::int64_t>(std::ranges::count_if(free, is_beside), count));
    };
    const auto best = std::ranges::max_element(free, {}, score);
    chosen.push_back(*best);
    free.erase(best);
  }
  std::ranges::sort(chosen, {}, &Gpu::number);
  return chosen;
}

// Keeps only the cores near the job's GPUs, if they are enough, and otherwise moves them to the front.
void prefer_cores_near(const std::vector<Gpu>& gpus, Slots ranks, std::vector<CoreId>& cores) {
  const auto far = std::stable_partition(cores.begin(), cores.end(), [&](CoreId core) {
    return std::ranges::any_of(gpus, [&](const Gpu& gpu) { return gpu.near_cores.contains(core); });
  });
  if (far - cores.begin() >= ranks.count) cores.erase(far, cores.end());
}

// Returns why the job's cores or GPUs are not free, if they are not.
std::optional<Refusal> refusal_for(const Machine& machine, const NodeUsage& node_usage, const Claim& claim,
                                   Slots free_cores, std::int64_t free_gpus) {
  if (node_usage.exclusive) return Refusal{"another job has this node to itself."};
  if (claim.exclusive && !node_usage.cores.empty())
    return Refusal{"it wants the whole node, and other jobs are here."};
  if (claim.ranks > free_cores) {
    return Refusal{fmt::format("it needs {}, and {} of {} are free.", counted(claim.ranks.count, "core"),
                               free_cores, machine.cores.size())};
  }
  if (claim.gpus > free_gpus) {
    return Refusal{fmt::format("it needs {}, and {} of {} are free.", counted(claim.gpus, "GPU"), free_gpus,
                               machine.gpus.size())};
  }
  return std::nullopt;
}

// Of the units that can hold the whole grant, the one near most of the job's cores, else the next in turn.
const Unit* best_single_unit(const std::vector<Unit>& units, const ContextSupply& supply, Contexts size,
                             const std::vector<CoreId>& free_cores, Slots ranks, int last_unit) {
  const auto score = [&](const Unit& unit) {
    const auto near =
        std::ranges::count_if(free_cores, [&](CoreId core) { return unit.near_cores.contains(core); });
    return std::pair(std::min<std::int64_t>(near, ranks.count), unit.number > last_unit);
  };
  const Unit* best = nullptr;
  for (const Unit& unit : units) {
    if (unit.family != supply.family || on_unit(supply.free, unit.number) < size) continue;
    if (best == nullptr || score(unit) > score(*best)) best = &unit;
  }
  return best;
}

// Predicts where a grant lands if it fits on no single unit. The job then names no unit, and the driver takes
// its contexts from the units in turn.
ContextsByUnit spread_over_units(Contexts size, const ContextsByUnit& free) {
  ContextsByUnit shares;
  for (Contexts round{}; total(shares) < size; round += Contexts{1}) {
    for (const auto& [unit, available] : free) {
      if (available > round && total(shares) < size) shares[unit] += Contexts{1};
    }
  }
  return shares;
}

// The node as the context rule sees it. Other jobs can still come to the cores outside this job's cpuset, so
// those count as the node's cores too.
NodeSupply node_supply(const Machine& machine, const NodeUsage& node_usage, const ContextSupply& supply,
                       Slots ranks_per_context, Slots free_in_cpuset) {
  const Slots cores = Slots{std::ssize(machine.cores)} + machine.other_cores;
  return {.ranks_per_context = ranks_per_context,
          .usable = supply.usable,
          .free = total(supply.free),
          .cores = cores,
          .free_cores = std::max(free_in_cpuset, cores - Slots{std::ssize(node_usage.cores)})};
}

}  // namespace

Error too_few_contexts(const Claim& claim, Contexts need, Contexts granted) {
  return Error(fmt::format("{} need {}{}, and this job has {} here.", counted(claim.ranks.count, "rank"),
                           counted(need.count, "context"),
                           claim.shares_contexts ? "" : " with sharing turned off", granted),
               claim.shares_contexts ? "Start fewer ranks, or ask for more slots."
                                     : "Submit the job with -l sharedcontexts=no, or leave sharing on.");
}

Contexts total(const ContextsByUnit& contexts) {
  Contexts sum;
  for (const auto& [unit, count] : contexts) sum += count;
  return sum;
}

// The driver says how many contexts are open, but not by whom, and a job opens its own some time after
// the grant. So the last estimate stands until the count proves it wrong.
void estimate_held_outside(NodeUsage& node_usage, const std::vector<Unit>& units) {
  for (const Unit& unit : units) {
    if (unit.family != family_in_use(units)) continue;
    const Contexts open = std::max(Contexts{}, unit.contexts - unit.free_contexts);
    const Contexts unexplained = std::max(Contexts{}, open - on_unit(node_usage.granted, unit.number));
    node_usage.held_outside[unit.number] =
        std::clamp(on_unit(node_usage.held_outside, unit.number), unexplained, open);
  }
}

ContextSupply context_supply(const std::vector<Unit>& units, const NodeUsage& node_usage) {
  ContextSupply supply{.family = family_in_use(units)};
  for (const Unit& unit : units) {
    if (unit.family != supply.family) continue;
    supply.installed += unit.contexts;
    if (!unit.active) continue;
    supply.usable += unit.contexts;
    const Contexts taken =
        on_unit(node_usage.granted, unit.number) + on_unit(node_usage.held_outside, unit.number);
    supply.free[unit.number] = std::max(Contexts{}, unit.contexts - taken);
  }
  return supply;
}

std::variant<Grant, Refusal> plan_grant(const Machine& machine, const NodeUsage& node_usage,
                                        const Claim& claim, std::optional<Contexts> allotted) {
  std::vector<CoreId> cores;
  std::ranges::copy_if(machine.cores, std::back_inserter(cores),
                       [&](CoreId c) { return !node_usage.cores.contains(c); });
  const Slots free_cores{std::ssize(cores)};
  std::vector<Gpu> free_gpus = machine.gpus;
  std::erase_if(free_gpus, [&](const Gpu& gpu) { return node_usage.gpus.contains(gpu.number); });
  if (auto refusal = refusal_for(machine, node_usage, claim, free_cores, std::ssize(free_gpus)))
    return *std::move(refusal);

  const ContextSupply supply = context_supply(machine.units, node_usage);
  Grant grant{.claim = claim, .family = supply.family};
  if (!machine.gpus.empty()) grant.gpus = choose_gpus(free_gpus, claim.gpus, cores, claim.ranks);
  // The unit is chosen next, by the cores that are left here. So it is near the GPUs too.
  if (claim.gpus > 0 && !claim.exclusive) prefer_cores_near(*grant.gpus, claim.ranks, cores);
  if (supply.family != nullptr) {
    const Slots ranks_per_context = effective_ranks_per_context(*supply.family, claim);
    const Contexts need = contexts_needed(claim.ranks, ranks_per_context);
    if (need > total(supply.free) && claim.needs_fabric) {
      if (supply.free.empty()) return Refusal{"no adapter here has an active port.", true};
      return Refusal{fmt::format("it needs {}{}, and {} of {} are free.", counted(need.count, "context"),
                                 claim.shares_contexts ? "" : " with sharing turned off", total(supply.free),
                                 supply.usable),
                     true};
    }
    Contexts size =
        contexts_due(claim, node_supply(machine, node_usage, supply, ranks_per_context, free_cores));
    if (allotted && *allotted <= total(supply.free) && (*allotted >= need || !claim.needs_fabric))
      size = *allotted;
    if (size > Contexts{}) {
      if (const Unit* unit =
              best_single_unit(machine.units, supply, size, cores, claim.ranks, node_usage.last_unit)) {
        grant.contexts = {{unit->number, size}};
        std::stable_partition(cores.begin(), cores.end(),
                              [&](CoreId core) { return unit->near_cores.contains(core); });
      } else {
        grant.contexts = spread_over_units(size, supply.free);
      }
    }
  }
  if (!claim.exclusive) cores.resize(static_cast<std::size_t>(claim.ranks.count));
  std::ranges::sort(cores);
  grant.cores = std::move(cores);
  for (const auto& [core, threads] : machine.threads) {
    if (std::ranges::binary_search(grant.cores, core)) grant.cpus.insert(threads.begin(), threads.end());
  }
  return grant;
}

}  // namespace berth
