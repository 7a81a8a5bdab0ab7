#include "runtime/mpi/abi/mpich/layout.hpp"

// What MPICH's ABI exports besides the functions and constants of the tables.
// NOLINTBEGIN(readability-identifier-naming)

// The Fortran library sets these to the addresses of its own constants.
MPI_Fint* MPI_F_STATUS_IGNORE;
MPI_Fint* MPI_F_STATUSES_IGNORE;
MPI_F08_status* MPI_F08_STATUS_IGNORE;
MPI_F08_status* MPI_F08_STATUSES_IGNORE;

int MPIR_Dup_fn(MPI_Comm /*object*/, int /*keyval*/, void* /*extra_state*/, void* value_in, void* value_out,
                int* flag) {
  *static_cast<void**>(value_out) = value_in;
  *flag = 1;
  return 0;
}

// NOLINTEND(readability-identifier-naming)
