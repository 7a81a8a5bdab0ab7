#pragma once

#include "runtime/mpi/abi/arguments.hpp"

// Each function here pairs one of the program's functions with an adapter. The core calls the adapter, which
// translates the arguments, calls the program's function, and translates what comes back.
namespace berth::runtime::mpi::boundary {

// Whether a Fortran library has said that this is a Fortran procedure, which takes handles as integers.
bool is_fortran_procedure(AnyFunction function);

// The adapter is a lambda that takes the program's function first, and then the core's arguments.
template <class CoreCallback, class Function, class Adapter>
CoreCallback adapted(Function* function, Adapter /*only its type matters*/) {
  return {reinterpret_cast<AnyFunction>(function), [](AnyFunction stored, auto... arguments) {
            return Adapter{}(reinterpret_cast<Function*>(stored), arguments...);
          }};
}

template <class Domain>
typename Domain::Program program_handle(std::uint32_t number) {
  return Domain::to_program(static_cast<typename Domain::Core>(number));
}

template <class Length>
UserFunction user_function(void (*function)(void*, void*, Length*, ::MPI_Datatype*)) {
  if (is_fortran_procedure(reinterpret_cast<AnyFunction>(function))) {
    using Procedure = void(void*, void*, Length*, int*);
    return adapted<UserFunction>(reinterpret_cast<Procedure*>(reinterpret_cast<AnyFunction>(function)),
                                 [](auto* call, void* in, void* inout, int count, MPI_Datatype type) {
                                   Length length = count;
                                   int handle = domain::Datatype::to_integer(type);
                                   call(in, inout, &length, &handle);
                                 });
  }
  return adapted<UserFunction>(function, [](auto* call, void* in, void* inout, int count, MPI_Datatype type) {
    Length length = count;
    ::MPI_Datatype handle = domain::Datatype::to_program(type);
    call(in, inout, &length, &handle);
  });
}

template <class Domain>
ErrorFunction error_function(void (*function)(typename Domain::Program*, int*, ...)) {
  if (is_fortran_procedure(reinterpret_cast<AnyFunction>(function))) {
    using Procedure = void(int*, int*);
    return adapted<ErrorFunction>(reinterpret_cast<Procedure*>(reinterpret_cast<AnyFunction>(function)),
                                  [](auto* call, std::uint32_t object, int code) {
                                    int handle =
                                        Domain::to_integer(static_cast<typename Domain::Core>(object));
                                    code = error_to_program(code);
                                    call(&handle, &code);
                                    return domain::ErrorCode::to_core(code);
                                  });
  }
  return adapted<ErrorFunction>(function, [](auto* call, std::uint32_t object, int code) {
    typename Domain::Program handle = program_handle<Domain>(object);
    code = error_to_program(code);
    call(&handle, &code);
    return domain::ErrorCode::to_core(code);
  });
}

template <class Domain, class Function>
CopyFunction copy_function(Function* function) {
  return adapted<CopyFunction>(function, [](auto* call, std::uint32_t object, int key, void* state,
                                            void* value, void** copy, int* keep) {
    // In the standard ABI, MPI_COMM_DUP_FN and its kin are the number 1.
    if (reinterpret_cast<std::uintptr_t>(call) != 1)
      return domain::ErrorCode::to_core(call(program_handle<Domain>(object), key, state, value, copy, keep));
    *copy = value;
    *keep = 1;
    return MPI_SUCCESS;
  });
}

template <class Domain, class Function>
DeleteFunction delete_function(Function* function) {
  return adapted<DeleteFunction>(
      function, [](auto* call, std::uint32_t object, int key, void* value, void* state) {
        return domain::ErrorCode::to_core(call(program_handle<Domain>(object), key, value, state));
      });
}

QueryFunction query_function(MPI_Grequest_query_function* function);

// This serves a generalized request's free and cancel functions.
template <class... Arguments>
Callback<int(Arguments...)> request_function(int (*function)(Arguments...)) {
  return adapted<Callback<int(Arguments...)>>(function, [](auto* call, Arguments... arguments) {
    return domain::ErrorCode::to_core(call(arguments...));
  });
}

template <class Length>
ConversionFunction conversion_function(int (*function)(void*, ::MPI_Datatype, Length, void*, MPI_Offset,
                                                       void*)) {
  return adapted<ConversionFunction>(function, [](auto* call, void* buffer, MPI_Datatype type, int count,
                                                  void* file_buffer, MPI_Offset position, void* state) {
    return call(buffer, domain::Datatype::to_program(type), count, file_buffer, position, state);
  });
}

ExtentFunction extent_function(MPI_Datarep_extent_function* function);

}  // namespace berth::runtime::mpi::boundary
