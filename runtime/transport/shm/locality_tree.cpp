#include "runtime/transport/shm/locality_tree.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <set>
#include <sstream>

namespace berth::runtime::shm {

// A wrong value can only give a slower tree, so it is no error.
Locality own_locality() {
  const char* const setting = std::getenv("BERTH_LOCALITY");
  Locality locality{};
  if (setting == nullptr) return locality;
  std::istringstream text(setting);
  for (std::uint16_t& number : locality) (text >> number).ignore();
  return locality;
}

LocalityTree::LocalityTree(std::span<const Locality> localities, int root, int rank) {
  // The first of a group is its leader, so the root leads every group that it is in.
  std::vector<int> group(localities.size());
  std::iota(group.begin(), group.end(), 0);
  std::rotate(group.begin(), group.begin() + root, group.end());
  for (std::size_t level = 0; level < std::tuple_size_v<Locality>; ++level) {
    const auto object_of = [&](int member) { return localities[static_cast<std::size_t>(member)][level]; };
    std::vector<int> leaders;
    std::set<std::uint16_t> seen;
    for (const int member : group) {
      if (seen.insert(object_of(member)).second) leaders.push_back(member);
    }
    link_among(leaders, rank);
    std::erase_if(group, [&](int member) { return object_of(member) != object_of(rank); });
  }
  link_among(group, rank);
}

// The ranks form an 8-ary tree under the first of them, so that none has to read too many others' flags.
void LocalityTree::link_among(const std::vector<int>& ranks, int rank) {
  constexpr std::size_t radix = 8;
  const auto place = static_cast<std::size_t>(std::ranges::find(ranks, rank) - ranks.begin());
  if (place == ranks.size()) return;
  if (place > 0) parent = ranks[(place - 1) / radix];
  for (std::size_t child = place * radix + 1; child <= (place + 1) * radix && child < ranks.size(); ++child)
    children.push_back(ranks[child]);
}

}  // namespace berth::runtime::shm
