#pragma once

#include <mpi.h>

#include "tests/runtime/mpi/world.hpp"
#include "tests/support/checks.hpp"

namespace berth::test {

inline int count_in(MPI_Status status, MPI_Datatype type = MPI_INT) {
  int count = -1;
  MPI_Get_count(&status, type, &count);
  return count;
}

// Ends with a barrier, so that no test's wildcard receive can take the next test's message.
struct Isolated {
  ~Isolated() { MPI_Barrier(world); }
};

}  // namespace berth::test
