#include "runtime/mpi/collectives/shm/region_access.hpp"

// The pipelined flat allgather. Each rank publishes its block, and copies out every other rank's.
//
// Limits: none of its own.
// Cost:   one step for each fragment of the longest block. Each rank copies p n bytes.
namespace berth::runtime::mpi::in_shm {

void allgather_flat(const Data& own, const Data& first, const Comm& comm, Schedule& schedule) {
  allgatherv_flat(own, blocks_of(first, comm.peers.size()), comm, schedule);
}

void allgatherv_flat(const Data& own, const Blocks& blocks, const Comm& comm, Schedule& schedule) {
  const std::size_t longest = std::ranges::max(blocks, {}, &Data::size).size();
  const std::size_t fragment = fragment_size_for(longest);
  RegionAccess region(comm, schedule, longest);
  const auto write = [&](std::size_t start) {
    const Step step = region.next_step();
    const std::size_t length = length_within(start, fragment, own.size());
    region.publish(step, length, [&](std::byte* buffer) { own.pack(start, buffer, length); });
    if (start == 0) own.copy_to(block_of(blocks, comm.rank));
    return step;
  };
  const auto read = [&](Step step, std::size_t start) {
    region.for_other_ranks([&](int rank) {
      const Data& block = block_of(blocks, rank);
      const std::size_t length = length_within(start, fragment, block.size());
      block.unpack(start, region.read(step, rank, length), length);
    });
    region.done(step);
  };
  pipeline(longest, fragment, write, read);
}

}  // namespace berth::runtime::mpi::in_shm
