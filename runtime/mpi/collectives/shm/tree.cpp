#include "runtime/mpi/collectives/shm/region_access.hpp"

// The barrier, broadcast and allreduce of short data over a locality tree (transport/shm/locality_tree.hpp).
// A fan-in goes up the tree, and a fan-out goes down. A rank looks only at its parent and its children.
//
// Limits: the data must fit in one staging buffer. The allreduce's operation must commute.
// Cost:   one step for each direction, which takes as long as the tree is deep. Each rank reads the flags of
//         at most 8 children on each level that it leads.
namespace berth::runtime::mpi::in_shm {
namespace {

// `fill(buffer)` writes the root's data, and `take(bytes)` gives it to any other rank. A rank passes the data
// on before it takes its own copy.
template <class Fill, class Take>
void fan_out(RegionAccess& region, const shm::LocalityTree& tree, std::size_t size, Fill fill, Take take) {
  const Step step = region.next_step();
  if (!tree.parent) {
    region.publish(step, size, fill, tree.children);
  } else {
    const std::byte* const bytes = region.read(step, *tree.parent, size);
    if (!tree.children.empty())
      region.publish(
          step, size, [&](std::byte* buffer) { copy_bytes(buffer, bytes, size); }, tree.children);
    take(bytes);
  }
  region.done(step);
}

// `combine(bytes)` adds a child's data to this rank's, and `fill(buffer)` writes the total for the parent.
template <class Combine, class Fill>
void fan_in(RegionAccess& region, const shm::LocalityTree& tree, std::size_t size, Combine combine,
            Fill fill) {
  const Step step = region.next_step();
  // The nearest children have the smallest subtrees, and so are ready first.
  std::for_each(tree.children.rbegin(), tree.children.rend(),
                [&](int child) { combine(region.read(step, child, size)); });
  if (tree.parent) region.publish(step, size, fill, {&*tree.parent, 1});
  region.done(step);
}

}  // namespace

[[gnu::noinline]] void barrier_tree(const Comm& comm, Schedule& schedule) {
  RegionAccess region(comm, schedule, 0);
  const shm::LocalityTree& tree = region.tree(0);
  const auto nothing = [](const std::byte* /*bytes*/) {};
  fan_in(region, tree, 0, nothing, nothing);
  fan_out(region, tree, 0, nothing, nothing);
}

[[gnu::noinline]] void bcast_tree(const Data& data, int root, const Comm& comm, Schedule& schedule) {
  const std::size_t size = data.size();
  RegionAccess region(comm, schedule, size);
  fan_out(
      region, region.tree(root), size, [&](std::byte* buffer) { data.pack(0, buffer, size); },
      [&](const std::byte* bytes) { data.unpack(0, bytes, size); });
}

[[gnu::noinline]] void allreduce_tree(const Reduction& reduction, const Comm& comm, Schedule& schedule) {
  const Data& result = reduction.result;
  const std::size_t size = result.size();
  RegionAccess region(comm, schedule, size);
  const shm::LocalityTree& tree = region.tree(0);
  reduction.input.copy_to(result);
  const auto add = [&](const std::byte* operand) {
    schedule.combiner().kernel()(operand, result.dense_at(0), result.dense_at(0), result.count);
  };
  const auto write_result = [&](std::byte* buffer) { result.pack(0, buffer, size); };
  fan_in(region, tree, size, add, write_result);
  fan_out(region, tree, size, write_result, [&](const std::byte* total) { result.unpack(0, total, size); });
}

}  // namespace berth::runtime::mpi::in_shm
