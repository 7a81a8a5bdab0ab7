#include "runtime/mpi/collectives/shm/region_access.hpp"
#include "runtime/support/flatten.hpp"

// The flat, or all-to-all, barrier. Each rank sets its flag, and reads every other rank's.
//
// Limits: none of its own.
// Cost:   one step, in which each rank reads p - 1 cache lines.
namespace berth::runtime::mpi::in_shm {

BERTH_FLATTEN void barrier_flat(const Comm& comm, Schedule& schedule) {
  RegionAccess region(comm, schedule, 0);
  const Step step = region.next_step();
  region.publish(step, 0, [](std::byte* /*buffer*/) {});
  region.for_other_ranks([&](int rank) { region.read(step, rank, 0); });
  region.done(step);
}

}  // namespace berth::runtime::mpi::in_shm
