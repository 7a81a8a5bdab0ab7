#pragma once

#include <mpi.h>

#include <array>

// The C functions that MPI is given in place of a program's Fortran procedures, and that call them.
namespace berth::runtime::fortran {

using Procedure = void (*)();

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
int copy_attribute(int object, int key, void* state, void* stored, void* copy, int* flag);
template <typename Value>
int delete_attribute(int object, int key, void* stored, void* state);

// The procedures get the program's own variable, as in other MPIs. free_request frees the state.
void* request_state(Procedure query, Procedure free, Procedure cancel, MPI_Aint* extra_state);
int query_request(void* state, MPI_Status* status);
int free_request(void* state);
int cancel_request(void* state, int complete);

// Returns null for MPI_CONVERSION_FN_NULL.
MPI_Datarep_conversion_function* read_conversion_fn_for(Procedure procedure);
MPI_Datarep_conversion_function* write_conversion_fn_for(Procedure procedure);
int file_extent(MPI_Datatype type, MPI_Aint* extent, void* state);

// Returns null, which MPI refuses, once a program has used too many different procedures.
MPI_File_errhandler_function* file_errhandler_for(Procedure procedure);

}  // namespace berth::runtime::fortran
