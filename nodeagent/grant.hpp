#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "base/error.hpp"
#include "nodeagent/adapter.hpp"

namespace berth {

// What a job asks of one node.
struct Claim {
  Slots ranks;
  bool exclusive = false;
  // False for a job on a single node, which can run without contexts.
  bool needs_fabric = true;
  // False if the job has turned sharing off, so that each rank needs a context.
  bool shares_contexts = true;

  bool operator==(const Claim&) const = default;
};

inline Slots ranks_on_a_context(const Family& family, const Claim& claim) {
  return {claim.shares_contexts ? family.ranks_per_context : 1};
}
// For ranks that are about to start.
Error too_few_contexts(const Claim& claim, Contexts need, Contexts granted);

using ContextsByUnit = std::map<int, Contexts>;

struct Grant {
  Claim claim;
  std::vector<CoreId> cores;
  // Null on a node without an adapter.
  const Family* family = nullptr;
  ContextsByUnit contexts;
  std::filesystem::path tempdir;
  // The hardware threads of its cores. Empty on a machine that is only described.
  std::set<int> cpus;

  bool operator==(const Grant&) const = default;
};

Contexts total(const ContextsByUnit& contexts);

// What is taken on a node.
struct Holdings {
  std::set<CoreId> cores;
  bool exclusive = false;
  ContextsByUnit granted;
  // Open in processes that berth did not start.
  ContextsByUnit held_outside;
  // Where the round robin stands.
  int last_unit = -1;
};

// Brings `held_outside` into line with the driver's counts.
void observe(Holdings& holdings, const std::vector<Unit>& units);

// The contexts of the one family that a node's jobs use.
struct ContextSupply {
  const Family* family = nullptr;
  Contexts installed;
  // On units with an active port.
  Contexts usable;
  ContextsByUnit free;
};
ContextSupply context_supply(const std::vector<Unit>& units, const Holdings& holdings);

struct Refusal {
  std::string reason;
  // Or else the cores are taken.
  bool lacks_contexts = false;
};

// What a node has before a grant.
struct Spare {
  Slots ranks_per_context;
  Contexts usable;
  Contexts free;
  Slots cores;
  Slots free_cores;
};
// Leaves a fair share for the jobs that can still come. None if too few are free, or the job has no use for
// them.
Contexts contexts_due(const Claim& claim, const Spare& spare);

// Chooses cores and contexts. A scheduler that plans ahead may say how many contexts it has `allotted`.
std::variant<Grant, Refusal> plan_grant(const Machine& machine, const Holdings& holdings, const Claim& claim,
                                        std::optional<Contexts> allotted = {});

}  // namespace berth
