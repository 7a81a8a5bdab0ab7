#pragma once

#include <cstdint>
#include <cstring>

#pragma GCC visibility push(default)
extern "C" {
#include "runtime/mpi/abi/standard/types.h"
}
#pragma GCC visibility pop

// Where the standard ABI keeps a status's count, in bytes, and its mark of a cancellation.
namespace berth::runtime::mpi::boundary {

inline std::uint64_t count_in(const ::MPI_Status& status) {
  std::uint64_t bytes = 0;
  std::memcpy(&bytes, status.MPI_internal, sizeof bytes);
  return bytes;
}

inline void set_count(::MPI_Status& status, std::uint64_t bytes) {
  std::memcpy(status.MPI_internal, &bytes, sizeof bytes);
}

inline bool is_cancelled(const ::MPI_Status& status) { return status.MPI_internal[2] != 0; }

inline void set_cancelled(::MPI_Status& status, bool cancelled) {
  status.MPI_internal[2] = cancelled ? 1 : 0;
}

}  // namespace berth::runtime::mpi::boundary
