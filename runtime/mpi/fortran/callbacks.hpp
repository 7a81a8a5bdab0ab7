#pragma once

#include <mpi.h>

#include <array>
#include <cstddef>

#include "runtime/mpi/fortran/sentinels.hpp"

// The C functions that MPI is given in place of a program's Fortran procedures, and that call them.
namespace berth::runtime::fortran {

// What those functions get as their extra state.
struct CallbackState {
  // They are in the order of the call that was given them.
  std::array<Procedure, 3> procedures;
  MPI_Aint extra_state;
};

// C does not say when a key or a data representation is finished with, so each distinct state is kept.
void* lasting_state(const CallbackState& state);

// Value is MPI_Fint for MPI_KEYVAL_CREATE's procedures, and MPI_Aint for the rest.
template <typename Value>
int copy_attribute(MPI_Fint object, int key, void* state, void* stored, void* copy, int* flag);
template <typename Value>
int delete_attribute(MPI_Fint object, int key, void* stored, void* state);

// The procedures get the program's own variable, as in other MPIs. free_request frees the state.
void* request_state(Procedure query, Procedure free, Procedure cancel, MPI_Aint* extra_state);
int query_request(void* state, MPI_Status* status);
int free_request(void* state);
int cancel_request(void* state, int complete);

template <typename Count>
using Conversion = int(void*, MPI_Datatype, Count, void*, MPI_Offset, void*);

// The direction is 0 for reading and 1 for writing. Returns null for MPI_CONVERSION_FN_NULL.
template <std::size_t direction, typename Count>
Conversion<Count>* conversion_for(Procedure procedure);
int file_extent(MPI_Datatype type, MPI_Aint* extent, void* state);

// A reduction or an error handler has no extra state, so no C function can stand in between. This tells the C
// library to call the procedure with Fortran's handles, and returns it.
Procedure noted(Procedure procedure);

}  // namespace berth::runtime::fortran
