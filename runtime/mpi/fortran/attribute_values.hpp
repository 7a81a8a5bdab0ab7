#pragma once

#include <mpi.h>

// An attribute is an integer in Fortran and a pointer in C. The standard has C read Fortran's integer
// through the pointer, and Fortran read C's pointer as an integer. So Fortran's values are kept in boxes.
namespace berth::runtime::fortran {

// The box is freed when the last attribute that has taken it is deleted.
void* boxed(MPI_Aint value);
// Frees a box that no attribute has taken.
void discard_box(void* stored);

// In MPICH's ABI, the predefined keys differ between the languages.
int c_key(MPI_Fint key);
// Returns what Fortran sees of an attribute. The key is C's.
MPI_Aint attribute_value(int key, void* stored);

}  // namespace berth::runtime::fortran
