#pragma once

#include <vector>

#include "maui_policy/features.hpp"

namespace berth {

// Finds the nodes that have so many slots free, in the allocation policy's order, without looking at the
// rest.
class FreeIndex {
 public:
  // Every node starts with none.
  FreeIndex(const Cluster& cluster, AllocationPolicy allocation);

  void set(NodeIndex node, Slots free);
  Slots at(NodeIndex node) const { return free_[node]; }
  Slots total() const { return total_; }
  Slots most() const;
  std::int64_t count_with(Slots free) const;
  bool prefers(NodeIndex a, NodeIndex b) const;

  // Until `visit` returns false.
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
  // [N], by rank: the nodes with at least N slots free or, if the idlest come first, with exactly N.
  std::vector<NodeSet> levels_;
  // [N]: how many have at least N.
  std::vector<std::int64_t> counts_;
  Slots total_;
};

}  // namespace berth
