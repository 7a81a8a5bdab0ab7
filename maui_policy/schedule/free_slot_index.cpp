#include "maui_policy/schedule/free_slot_index.hpp"

#include <algorithm>
#include <utility>

#include "maui_policy/placement.hpp"

namespace berth {

FreeSlotIndex::FreeSlotIndex(const Cluster& cluster, AllocationPolicy allocation)
    : idlest_first_(allocation == AllocationPolicy::cpu_load),
      order_(preference_order(cluster, idlest_first_ ? AllocationPolicy::first_available : allocation)),
      rank_(cluster.size()),
      free_(cluster.size()) {
  Slots largest;
  for (std::size_t rank = 0; rank < order_.size(); ++rank) {
    rank_[order_[rank]] = rank;
    largest = std::max(largest, cluster[order_[rank]].cores);
  }
  levels_.resize(static_cast<std::size_t>(largest.count) + 1, NodeSet(cluster.size()));
  counts_.resize(levels_.size());
}

void FreeSlotIndex::set(NodeIndex node, Slots free) {
  total_ += free - free_[node];
  const auto before = static_cast<std::size_t>(std::exchange(free_[node], free).count);
  const auto after = static_cast<std::size_t>(free.count);
  for (std::size_t level = std::min(before, after) + 1; level <= std::max(before, after); ++level) {
    counts_[level] += after > before ? 1 : -1;
    if (!idlest_first_) levels_[level].flip(rank_[node]);
  }
  if (idlest_first_) {
    levels_[before].reset(rank_[node]);
    levels_[after].set(rank_[node]);
  }
}

Slots FreeSlotIndex::most() const {
  return {
      std::partition_point(counts_.begin() + 1, counts_.end(), [](std::int64_t nodes) { return nodes > 0; }) -
      counts_.begin() - 1};
}

std::int64_t FreeSlotIndex::count_with(Slots free) const {
  return free.count < std::ssize(counts_) ? counts_[static_cast<std::size_t>(free.count)] : 0;
}

bool FreeSlotIndex::prefers(NodeIndex a, NodeIndex b) const {
  return idlest_first_ && free_[a] != free_[b] ? free_[a] > free_[b] : rank_[a] < rank_[b];
}

}  // namespace berth
