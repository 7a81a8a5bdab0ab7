#pragma once

#include "base/quantity.hpp"

// The resources that berth counts. Each has a type of its own, so that the compiler refuses to add slots to
// contexts. Memory is in memory_size.hpp.
namespace berth {

// A slot is one core's worth of a node: room for one rank.
using Slots = Quantity<struct SlotsTag>;
// A context is one of the few hardware channels of an InfiniPath or Omni-Path adapter. Several ranks of one
// job can share a context, but two jobs cannot.
using Contexts = Quantity<struct ContextsTag>;

inline constexpr Slots most_slots_per_node{1024};

}  // namespace berth
