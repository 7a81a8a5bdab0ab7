#pragma once

#include <cstdint>
#include <limits>
#include <type_traits>

#include "runtime/mpi/common/types.hpp"

// abi/ is the boundary between a program and the core. The core has its own handles, constants and statuses,
// and knows no mpi.h. Each of the three libraries is the same core, linked to the entry points of one ABI:
//
//   libmpich.so.12     mpich/      a handle is an int, with the core's own value
//   libmpi_abi.so.1    standard/   a handle is a pointer type that holds a number
//   libmpi.so.40       openmpi/    a predefined handle is the address of an object that the library exports
//
// One call of MPI_Recv takes this path:
//  1. The generated entry point translates each argument. A value goes through its domain, which is a struct
//     that bindings/domains.py makes from bindings/constants.txt. Arrays, results and statuses go through
//     arguments.hpp, and the program's functions through callbacks.hpp.
//  2. It calls the core's entry::recv, which all ABIs and both widths of count share (core/world.hpp).
//  3. The temporaries of step 1 end, and write the results back in the program's terms.
//
// Inside this namespace, a name such as MPI_Comm is the core's type, and ::MPI_Comm is the program's.
// This file has what the generated domains are built from.
namespace berth::runtime::mpi::boundary {

// No call accepts this as a rank, a mode or any other constant.
inline constexpr int invalid_value = std::numeric_limits<int>::min();

// These two serve a handle that holds a number, whether its type is an int or a pointer.
template <class Program>
int number_in(Program handle) {
  if constexpr (std::is_pointer_v<Program>) {
    return static_cast<int>(reinterpret_cast<std::intptr_t>(handle));
  } else {
    return handle;
  }
}

template <class Program>
Program handle_with(int number) {
  if constexpr (std::is_pointer_v<Program>) {
    return reinterpret_cast<Program>(std::intptr_t{number});  // NOLINT(performance-no-int-to-ptr)
  } else {
    return number;
  }
}

// The rest serve Open MPI's ABI. A program may have its own copy of such an object, at Open MPI's size, which
// the dynamic loader fills from this one. So the object's contents say which handle it is.
struct PredefinedObject {
  std::uint32_t handle;
};

// Every other handle is the core's number with this bit set, which no address has.
inline constexpr std::uintptr_t handle_tag = std::uintptr_t{1} << 62;

template <class Program, class Core>
Program tagged_handle(Core handle) {
  return reinterpret_cast<Program>(handle_tag | number_of(handle));  // NOLINT(performance-no-int-to-ptr)
}

template <class Core>
Core from_object_address(const void* handle) {
  const auto bits = reinterpret_cast<std::uintptr_t>(handle);
  // The first page holds no object. A null pointer so becomes an invalid handle, which the core refuses.
  const bool is_object = bits >= 4096 && bits < handle_tag;
  return static_cast<Core>(is_object ? static_cast<const PredefinedObject*>(handle)->handle : bits);
}

}  // namespace berth::runtime::mpi::boundary
