#pragma once

#include "resources/amounts.hpp"

// resources/ holds pure values: counts of slots and contexts (amounts.hpp), memory sizes (memory_size.hpp),
// and this rule, which divides a node's contexts among its jobs. docs/contexts.md explains the rule with
// the same names.
//
// One job meets the rule up to three times. It is a pure function, so the three agree:
//  1. The scheduler (maui_policy/) applies it to foresee what the job will get on a node.
//  2. The node agent (nodeagent/grant.cpp) applies it to grant the contexts.
//  3. Each mpirun in the job (nodeagent/job_step.cpp) applies it to take its part of that grant.
//
// These always hold:
//  - A job gets either no contexts or enough for its ranks.
//  - It gets no more than are free, and no more than one for each rank.
//  - It goes beyond its need only with contexts in which the node's idle cores have no share.
namespace berth {

// What a job asks of one node.
struct Claim {
  Slots ranks;
  // The job has the node to itself, so nothing is reserved for others.
  bool exclusive = false;
  // False for a job on a single node, which can run without contexts.
  bool needs_fabric = true;
  // False if the job has turned sharing off, so that each rank needs a context.
  bool shares_contexts = true;
  std::int64_t gpus = 0;

  bool operator==(const Claim&) const = default;
};

// What a node has just before a grant.
struct NodeSupply {
  // How many of this job's ranks fit on one context.
  Slots ranks_per_context;
  // The contexts on units with an active port, and those of them that nobody holds.
  Contexts usable;
  Contexts free;
  Slots cores;
  Slots free_cores;
};

// The fewest contexts that carry so many ranks.
constexpr Contexts contexts_needed(Slots ranks, Slots ranks_per_context) {
  return {divide_rounding_up(ranks.count, ranks_per_context.count)};
}

// How many contexts the job gets. That is none if too few are free, or if the job is a single rank.
Contexts contexts_due(const Claim& claim, const NodeSupply& node);

}  // namespace berth
