#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace berth::runtime::shm {

// Where a process is bound: the numbers of its socket, its NUMA node and its last-level cache. A process that
// the launcher has told nothing has zeros.
using Locality = std::array<std::uint16_t, 3>;

// Reads BERTH_LOCALITY, which holds the three numbers with dots between them.
Locality own_locality();

// One rank's neighbours in a tree that follows the hardware, as in Open MPI's XHC. The ranks that share a
// cache have a leader, the leaders in a NUMA node have one too, and so on up to the root. So the data of a
// collective enters or leaves each cache, NUMA node and socket once.
struct LocalityTree {
  // `localities` has one entry for each rank.
  LocalityTree(std::span<const Locality> localities, int root, int rank);

  std::optional<int> parent;
  // The most distant come first.
  std::vector<int> children;

 private:
  void link_among(const std::vector<int>& ranks, int rank);
};

}  // namespace berth::runtime::shm
