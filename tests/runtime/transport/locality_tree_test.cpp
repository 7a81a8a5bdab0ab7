#include "runtime/transport/shm/locality_tree.hpp"

#include <algorithm>
#include <random>

#include "tests/support/checks.hpp"

namespace berth::runtime::shm {
namespace {

std::vector<Locality> two_sockets_of_64(int cores_in_numa_node, int cores_on_cache) {
  std::vector<Locality> cores;
  cores.reserve(128);
  const auto number = [](int core, int size) { return static_cast<std::uint16_t>(core / size); };
  for (int core = 0; core < 128; ++core)
    cores.push_back({number(core, 64), number(core, cores_in_numa_node), number(core, cores_on_cache)});
  return cores;
}

// In a collective, a rank reads at most two lines of each neighbour: a flag, and the count of steps done.
void check_tree(const std::vector<Locality>& localities, int root) {
  const auto size = static_cast<int>(localities.size());
  std::vector<LocalityTree> trees;
  trees.reserve(localities.size());
  for (int rank = 0; rank < size; ++rank) trees.emplace_back(localities, root, rank);
  REQUIRE_FALSE(trees[static_cast<std::size_t>(root)].parent);
  std::vector<int> reached{root};
  int transfers_between_sockets = 0;
  for (std::size_t next = 0; next < reached.size(); ++next) {
    const auto rank = static_cast<std::size_t>(reached[next]);
    CHECK(2 * (trees[rank].children.size() + (trees[rank].parent ? 1 : 0)) <= 32);
    for (const int child : trees[rank].children) {
      REQUIRE(trees[static_cast<std::size_t>(child)].parent == static_cast<int>(rank));
      if (localities[static_cast<std::size_t>(child)][0] != localities[rank][0])
        transfers_between_sockets += 4;
      reached.push_back(child);
    }
  }
  CHECK(transfers_between_sockets <= 8);
  std::ranges::sort(reached);
  CHECK(std::ranges::adjacent_find(reached) == reached.end());
  CHECK(std::ssize(reached) == size);
}

}  // namespace

TEST_CASE("on two sockets of 64 cores, a rank has few neighbours, and few edges cross the sockets") {
  std::mt19937 engine(3);
  for (const auto& sizes : {std::pair{64, 64}, {64, 8}, {64, 4}, {16, 8}, {16, 4}, {32, 64}}) {
    CAPTURE(sizes.first);
    CAPTURE(sizes.second);
    std::vector<Locality> localities = two_sockets_of_64(sizes.first, sizes.second);
    check_tree(localities, 0);
    // The same holds for any mapping of ranks, any root, and any part of the machine.
    std::ranges::shuffle(localities, engine);
    check_tree(localities, 77);
    localities.resize(1 + engine() % 60);
    check_tree(localities, 0);
  }
}

TEST_CASE("ranks that are not bound also have few neighbours") { check_tree(std::vector<Locality>(128), 5); }

}  // namespace berth::runtime::shm
