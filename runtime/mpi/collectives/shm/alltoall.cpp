#include "runtime/mpi/collectives/shm/region_access.hpp"

// The pipelined flat all-to-all. In each step a rank publishes one fragment of each of its blocks, side by
// side, and copies the fragment that is meant for it out of every other rank's buffer.
//
// Limits: blocks of one size. A fragment is at most 64 KiB / p, so it becomes very short on many ranks.
// Cost:   one step for each fragment of a block. Each rank copies (2 p - 1) n bytes.
namespace berth::runtime::mpi::in_shm {

void alltoall_flat(const Data& outgoing, const Data& incoming, const Comm& comm, Schedule& schedule) {
  const std::size_t size = incoming.size();
  require_equal_blocks(outgoing, incoming);
  const std::size_t ranks = comm.peers.size();
  const std::size_t max_fragment = staging_buffer_size / ranks;
  const std::size_t fragment = size <= max_fragment ? size : max_fragment & -shm::cache_line;
  RegionAccess region(comm, schedule, size);
  // A buffer has no fragment for its own writer.
  const auto index_of = [](int reader, int writer) {
    return static_cast<std::size_t>(reader > writer ? reader - 1 : reader);
  };
  const auto write = [&](std::size_t start) {
    const Step step = region.next_step();
    const std::size_t length = length_within(start, fragment, size);
    region.publish(step, (ranks - 1) * length, [&](std::byte* buffer) {
      region.for_other_ranks([&](int rank) {
        outgoing.block(rank).pack(start, buffer + index_of(rank, comm.rank) * length, length);
      });
    });
    if (start == 0) outgoing.block(comm.rank).copy_to(incoming.block(comm.rank));
    return step;
  };
  const auto read = [&](Step step, std::size_t start) {
    const std::size_t length = length_within(start, fragment, size);
    region.for_other_ranks([&](int rank) {
      const std::byte* const buffer = region.read(step, rank, (ranks - 1) * length);
      incoming.block(rank).unpack(start, buffer + index_of(comm.rank, rank) * length, length);
    });
    region.done(step);
  };
  pipeline(size, fragment, write, read);
}

}  // namespace berth::runtime::mpi::in_shm
