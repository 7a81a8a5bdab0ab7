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

inline Slots effective_ranks_per_context(const AdapterFamily& family, const Claim& claim) {
  return {claim.shares_contexts ? family.ranks_per_context : 1};
}
// For ranks that are about to start.
Error too_few_contexts(const Claim& claim, Contexts need, Contexts granted);

using ContextsByUnit = std::map<int, Contexts>;

struct Grant {
  Claim claim;
  std::vector<CoreId> cores;
  // Null on a node without an adapter.
  const AdapterFamily* family = nullptr;
  ContextsByUnit contexts;
  std::filesystem::path tempdir;
  // The hardware threads of its cores. Empty on a machine that is only described.
  std::set<int> cpus;

  bool operator==(const Grant&) const = default;
};

Contexts total(const ContextsByUnit& contexts);

// What is taken on a node.
struct NodeUsage {
  std::set<CoreId> cores;
  bool exclusive = false;
  ContextsByUnit granted;
  // Open in processes that berth did not start.
  ContextsByUnit held_outside;
  // Where the round robin stands.
  int last_unit = -1;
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
  // Or else the cores are taken.
  bool lacks_contexts = false;
};

// Chooses cores and contexts. A scheduler that plans ahead may say how many contexts it has `allotted`.
std::variant<Grant, Refusal> plan_grant(const Machine& machine, const NodeUsage& node_usage,
                                        const Claim& claim, std::optional<Contexts> allotted = {});

}  // namespace berth
