#pragma once

#include <memory>

#include "runtime/mpi/io/shared_counter.hpp"

namespace berth::runtime::mpi::io {

// MPI's shared file pointer. Its value is an origin plus a counter. Only collective calls move the origin, so
// each rank keeps its own copy. The counter is how far independent calls have moved the pointer.
class SharedPointer {
 public:
  // This is collective.
  explicit SharedPointer(Comm& comm) : counter_(make_shared_counter(comm)) {}

  // Moves the pointer atomically, and returns where it was.
  MPI_Offset advance(MPI_Offset distance);
  // This is collective, and returns where the pointer is once all ranks have made the call. They may then all
  // shift() it by the same distance.
  MPI_Offset collective_position(Comm& comm) const;
  void shift(MPI_Offset distance) { origin_ += distance; }
  // This is collective. Call it when no rank will use the pointer again.
  void close() { counter_->close(); }

 private:
  std::unique_ptr<SharedCounter> counter_;
  MPI_Offset origin_ = 0;
  // The counter never falls, so in a collective call it is the most that any rank has seen.
  MPI_Offset seen_ = 0;
};

}  // namespace berth::runtime::mpi::io
