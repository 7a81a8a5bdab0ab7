#include "runtime/mpi/abi/openmpi/layout.hpp"

// What Open MPI's ABI exports besides the functions and constants of the tables.
// NOLINTBEGIN(readability-identifier-naming)

// The Fortran library sets these to the addresses of its own constants.
MPI_Fint* MPI_F_STATUS_IGNORE;
MPI_Fint* MPI_F_STATUSES_IGNORE;
MPI_F08_status* MPI_F08_STATUS_IGNORE;
MPI_F08_status* MPI_F08_STATUSES_IGNORE;

#pragma GCC visibility push(default)
extern "C" {

// Open MPI's header defines MPI_DUP_FN and its kin as these functions.
int OMPI_C_MPI_DUP_FN(void* /*object*/, int /*keyval*/, void* /*extra_state*/, void* value_in,
                      void** value_out, int* flag) {
  *value_out = value_in;
  *flag = 1;
  return 0;
}

int OMPI_C_MPI_NULL_COPY_FN(void* /*object*/, int /*keyval*/, void* /*extra_state*/, void* /*value_in*/,
                            void** /*value_out*/, int* flag) {
  *flag = 0;
  return 0;
}

int OMPI_C_MPI_NULL_DELETE_FN(void* /*object*/, int /*keyval*/, void* /*value*/, void* /*extra_state*/) {
  return 0;
}

[[gnu::alias("OMPI_C_MPI_DUP_FN")]] decltype(OMPI_C_MPI_DUP_FN) OMPI_C_MPI_COMM_DUP_FN,
    OMPI_C_MPI_TYPE_DUP_FN, OMPI_C_MPI_WIN_DUP_FN;
[[gnu::alias("OMPI_C_MPI_NULL_COPY_FN")]] decltype(OMPI_C_MPI_NULL_COPY_FN) OMPI_C_MPI_COMM_NULL_COPY_FN,
    OMPI_C_MPI_TYPE_NULL_COPY_FN, OMPI_C_MPI_WIN_NULL_COPY_FN;
[[gnu::alias(
    "OMPI_C_MPI_NULL_DELETE_FN")]] decltype(OMPI_C_MPI_NULL_DELETE_FN) OMPI_C_MPI_COMM_NULL_DELETE_FN,
    OMPI_C_MPI_TYPE_NULL_DELETE_FN, OMPI_C_MPI_WIN_NULL_DELETE_FN;
}
#pragma GCC visibility pop

// NOLINTEND(readability-identifier-naming)
