#include "runtime/mpi/io/shared_pointer.hpp"

#include <algorithm>

#include "runtime/mpi/collectives/collectives.hpp"

namespace berth::runtime::mpi::io {

MPI_Offset SharedPointer::advance(MPI_Offset distance) {
  const MPI_Offset count = counter_->fetch_add(distance);
  // Another thread's later call may have returned while this one waited.
  seen_ = std::max(seen_, count + distance);
  return origin_ + count;
}

MPI_Offset SharedPointer::collective_position(Comm& comm) const {
  return origin_ + std::ranges::max(allgather_values(seen_, comm));
}

}  // namespace berth::runtime::mpi::io
