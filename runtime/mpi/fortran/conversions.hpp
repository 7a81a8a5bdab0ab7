#pragma once

#include <mpi.h>

#include <vector>

// Fortran's arguments in C's terms. LOGICALs and the fields of a status need no change.
namespace berth::runtime::fortran {

// Each of these turns Fortran's sentinels into C's constants.
void* c_buffer(void* buffer);
MPI_Status* c_status(MPI_Fint* status);
int* c_weights(MPI_Fint* weights);
int* c_error_codes(MPI_Fint* codes);

// Returns what mpi_f08 reports for a detached buffer, which for MPI_BUFFER_AUTOMATIC is that variable's
// address.
void* f08_detached_buffer(void* buffer);

std::vector<MPI_Aint> widened(const MPI_Fint* values, int count);
void count_from_one(MPI_Fint* indices, int count);
bool is_root(MPI_Fint root, MPI_Fint comm);

// A program may give a constant, such as MPI_REQUEST_NULL, and that is in read-only memory.
inline void store_if_changed(MPI_Fint* variable, MPI_Fint value) {
  if (*variable != value) *variable = value;
}

}  // namespace berth::runtime::fortran
