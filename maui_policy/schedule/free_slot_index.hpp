#pragma once

#include <vector>

#include "maui_policy/features.hpp"

namespace berth {

// Finds the nodes that have a given number of slots free now, in the allocation policy's order, without
// looking at the other nodes.
class FreeSlotIndex {
 public:
  // Every node starts with no free slots.
  FreeSlotIndex(const Cluster& cluster, AllocationPolicy allocation);

  void set(NodeIndex node, Slots free);
  Slots at(NodeIndex node) const { return free_[node]; }
  Slots total() const { return total_; }
  Slots most() const;
  std::int64_t count_with(Slots free) const;
  bool prefers(NodeIndex a, NodeIndex b) const;

  // Visits the nodes that have at least `free` slots free, until `visit` returns false.
  template <class Visit>
  void for_each_with(Slots free, Visit visit) const {
    const auto least = static_cast<std::size_t>(free.count);
    if (least >= levels_.size()) return;
    for (std::size_t level = idlest_first_ ? levels_.size() - 1 : least; level >= least; --level) {
      const NodeSet& ranks = levels_[level];
      for (std::size_t rank = ranks.find_first(); rank != NodeSet::npos; rank = ranks.find_next(rank)) {
        if (!visit(order_[rank])) return;
      }
    }
  }

 private:
  bool idlest_first_;
  std::vector<NodeIndex> order_;
  std::vector<std::size_t> rank_;
  std::vector<Slots> free_;
  // levels_[N] has a bit for each node, by its rank in order_. The bit is set if the node has at least N
  // slots free or, if the idlest nodes come first, exactly N.
  std::vector<NodeSet> levels_;
  // counts_[N] is how many nodes have at least N slots free.
  std::vector<std::int64_t> counts_;
  Slots total_;
};

}  // namespace berth
