#pragma once

#include <memory>

#include "runtime/mpi/core/comm.hpp"

namespace berth::runtime::mpi::io {

// A number that starts at zero, and that any rank of a communicator can add to, without a collective call.
//
//   the ranks are                    the number is
//   on one machine                   in shared memory
//   of one job, on several machines  in rank 0's memory, which that rank's progress thread serves
//   of several jobs and machines     in a window, which rank 0 serves during its MPI calls
class SharedCounter {
 public:
  virtual ~SharedCounter() = default;

  // Adds atomically, and returns the old value.
  virtual MPI_Offset fetch_add(MPI_Offset amount) = 0;
  // This is collective, and must be the last call.
  virtual void close() {}
};

// This is collective.
std::unique_ptr<SharedCounter> make_shared_counter(Comm& comm);

}  // namespace berth::runtime::mpi::io
