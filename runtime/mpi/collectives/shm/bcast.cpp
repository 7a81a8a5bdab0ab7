#include "runtime/mpi/collectives/shm/region_access.hpp"

// The pipelined flat-tree broadcast. The root publishes one fragment in each step, and all other ranks copy
// it out at the same time. The root can be four fragments ahead of the slowest.
//
// Limits: none of its own.
// Cost:   one step for each fragment. Each rank copies n bytes.
namespace berth::runtime::mpi::in_shm {

void bcast_pipelined(const Data& data, int root, const Comm& comm, Schedule& schedule) {
  const std::size_t size = data.size();
  const std::size_t fragment = fragment_size_for(size);
  RegionAccess region(comm, schedule, size);
  for (std::size_t start = 0; start < size; start += fragment) {
    const std::size_t length = length_within(start, fragment, size);
    const Step step = region.next_step();
    if (comm.rank == root) {
      region.publish(step, length, [&](std::byte* buffer) { data.pack(start, buffer, length); });
    } else {
      data.unpack(start, region.read(step, root, length), length);
    }
    region.done(step);
  }
}

}  // namespace berth::runtime::mpi::in_shm
