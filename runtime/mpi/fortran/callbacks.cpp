#include "runtime/mpi/fortran/callbacks.hpp"

#include <bit>
#include <map>
#include <memory>
#include <mutex>

#include "runtime/mpi/fortran/attribute_values.hpp"

extern "C" void berth_note_fortran_procedure(berth::runtime::fortran::Procedure procedure);

namespace berth::runtime::fortran {

// These are the forms of MPI_CONVERSION_FN_NULL.
void classic_conversion_null() asm("mpi_conversion_fn_null_");
void f08_conversion_null() asm("__mpi_f08_callbacks_MOD_mpi_conversion_fn_null");
void f08_large_conversion_null() asm("__mpi_f08_callbacks_MOD_mpi_conversion_fn_null_c");

namespace {

// Returns IERROR, which comes last.
template <typename... Arguments>
int call(Procedure procedure, Arguments*... arguments) {
  MPI_Fint error = MPI_SUCCESS;
  reinterpret_cast<void (*)(Arguments * ..., MPI_Fint*)>(procedure)(arguments..., &error);
  return error;
}

// This returns a copy, so that a procedure cannot change a state that others share.
CallbackState state_at(void* state) { return *static_cast<const CallbackState*>(state); }

struct RequestState {
  Procedure query;
  Procedure free;
  Procedure cancel;
  MPI_Aint* extra_state;
};

template <std::size_t direction, typename Count>
int convert(void* buffer, MPI_Datatype type, Count count, void* file_buffer, MPI_Offset position,
            void* state) {
  auto [procedures, extra_state] = state_at(state);
  MPI_Fint handle = PMPI_Type_c2f(type);
  return call(procedures[direction], buffer, &handle, &count, file_buffer, &position, &extra_state);
}

}  // namespace

void* lasting_state(const CallbackState& state) {
  static std::mutex mutex;
  // The map is never destroyed, because a program may call MPI_Finalize as it exits.
  static auto* const states = new std::map<std::array<MPI_Aint, 4>, CallbackState>;
  const std::scoped_lock lock(mutex);
  return &states->emplace(std::bit_cast<std::array<MPI_Aint, 4>>(state), state).first->second;
}

template <typename Value>
int copy_attribute(MPI_Fint object, int key, void* state, void* stored, void* copy, int* flag) {
  auto extra_state = static_cast<Value>(state_at(state).extra_state);
  auto value = static_cast<Value>(attribute_value(key, stored));
  Value copied = 0;
  *flag = 0;
  const int error = call(state_at(state).procedures[0], &object, &key, &extra_state, &value, &copied, flag);
  if (error == MPI_SUCCESS && *flag != 0) *static_cast<void**>(copy) = boxed(copied);
  return error;
}

template <typename Value>
int delete_attribute(MPI_Fint object, int key, void* stored, void* state) {
  auto extra_state = static_cast<Value>(state_at(state).extra_state);
  auto value = static_cast<Value>(attribute_value(key, stored));
  return call(state_at(state).procedures[1], &object, &key, &value, &extra_state);
}

template int copy_attribute<MPI_Fint>(MPI_Fint, int, void*, void*, void*, int*);
template int copy_attribute<MPI_Aint>(MPI_Fint, int, void*, void*, void*, int*);
template int delete_attribute<MPI_Fint>(MPI_Fint, int, void*, void*);
template int delete_attribute<MPI_Aint>(MPI_Fint, int, void*, void*);

// NOLINTNEXTLINE(readability-non-const-parameter): the procedures may change it.
void* request_state(Procedure query, Procedure free, Procedure cancel, MPI_Aint* extra_state) {
  return new RequestState{query, free, cancel, extra_state};
}

int query_request(void* state, MPI_Status* status) {
  const auto& request = *static_cast<RequestState*>(state);
  return call(request.query, request.extra_state, status);
}

int free_request(void* state) {
  const std::unique_ptr<RequestState> request(static_cast<RequestState*>(state));
  return call(request->free, request->extra_state);
}

int cancel_request(void* state, int complete) {
  const auto& request = *static_cast<RequestState*>(state);
  return call(request.cancel, request.extra_state, &complete);
}

template <std::size_t direction, typename Count>
Conversion<Count>* conversion_for(Procedure procedure) {
  const bool is_null = procedure == classic_conversion_null || procedure == f08_conversion_null ||
                       procedure == f08_large_conversion_null;
  return is_null ? nullptr : convert<direction, Count>;
}

template Conversion<int>* conversion_for<0, int>(Procedure);
template Conversion<int>* conversion_for<1, int>(Procedure);
template Conversion<MPI_Count>* conversion_for<0, MPI_Count>(Procedure);
template Conversion<MPI_Count>* conversion_for<1, MPI_Count>(Procedure);

int file_extent(MPI_Datatype type, MPI_Aint* extent, void* state) {
  auto [procedures, extra_state] = state_at(state);
  MPI_Fint handle = PMPI_Type_c2f(type);
  return call(procedures[2], &handle, extent, &extra_state);
}

Procedure noted(Procedure procedure) {
  berth_note_fortran_procedure(procedure);
  return procedure;
}

}  // namespace berth::runtime::fortran
