#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "base/error.hpp"
#include "nodeagent/machine.hpp"
#include "resources/context_rule.hpp"

namespace berth {

// How many of this job's ranks fit on one context.
inline Slots effective_ranks_per_context(const AdapterFamily& family, const Claim& claim) {
  return {claim.shares_contexts ? family.ranks_per_context : 1};
}
// The error for ranks that are about to start, and need more contexts than their job was granted.
Error too_few_contexts(const Claim& claim, Contexts need, Contexts granted);

using ContextsByUnit = std::map<int, Contexts>;

// What one job holds on one node.
struct Grant {
  Claim claim;
  std::vector<CoreId> cores;
  // Null on a node without an adapter.
  const AdapterFamily* family = nullptr;
  ContextsByUnit contexts;
  std::filesystem::path tempdir;
  // The hardware threads of its cores. If this is empty, the job is not bound; see Machine::threads.
  std::set<int> cpus;
  // The job must not use the node's other GPUs. This is absent if the node has none, or if a resource manager
  // lists the job's.
  std::optional<std::vector<Gpu>> gpus;

  bool operator==(const Grant&) const = default;
};

Contexts total(const ContextsByUnit& contexts);

// What is taken on a node.
struct NodeUsage {
  std::set<CoreId> cores;
  bool exclusive = false;
  ContextsByUnit granted;
  // An estimate of the contexts that are open in processes without a grant.
  ContextsByUnit held_outside;
  // The unit of the latest grant that took a single unit. The next grant prefers a later one.
  int last_unit = -1;
  std::set<int> gpus;
};

// Brings `held_outside` into line with the driver's counts.
void estimate_held_outside(NodeUsage& node_usage, const std::vector<Unit>& units);

// The contexts of the one family that a node's jobs use.
struct ContextSupply {
  const AdapterFamily* family = nullptr;
  Contexts installed;
  // On units with an active port.
  Contexts usable;
  ContextsByUnit free;
};
ContextSupply context_supply(const std::vector<Unit>& units, const NodeUsage& node_usage);

struct Refusal {
  std::string reason;
  // True if contexts are short, and false if cores or GPUs are.
  bool lacks_contexts = false;
};

// Chooses the job's cores, contexts and GPUs, and changes nothing. The context rule gives the number of
// contexts, unless the scheduler has `allotted` a number that is free and will do for the job.
std::variant<Grant, Refusal> plan_grant(const Machine& machine, const NodeUsage& node_usage,
                                        const Claim& claim, std::optional<Contexts> allotted = {});

}  // namespace berth
