#pragma once

#include "resources/amounts.hpp"

// The rule that divides a node's contexts among its jobs. docs/contexts.md explains it with the same names.
//
// The node agent applies it when it grants contexts. The scheduler applies it to foresee that grant, and
// several mpiruns in one job apply it to divide the job's own contexts. It is a pure function, so all three
// agree.
//
// It guarantees that a job gets either no contexts or enough for its ranks, that it gets no more than are
// free, and that it goes beyond its need only with contexts that the node's idle cores have no share in.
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
