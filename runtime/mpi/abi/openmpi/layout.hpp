#pragma once

#include <cstdint>
#include <cstring>

#pragma GCC visibility push(default)
extern "C" {
#include "runtime/mpi/abi/openmpi/types.h"
}
#pragma GCC visibility pop

// Where Open MPI's ABI keeps a status's count, in bytes, and its mark of a cancellation.
namespace berth::runtime::mpi::boundary {

inline std::uint64_t count_in(const ::MPI_Status& status) {
  std::uint64_t bytes = 0;
  std::memcpy(&bytes, status.count, sizeof bytes);
  return bytes;
}

inline void set_count(::MPI_Status& status, std::uint64_t bytes) {
  std::memcpy(status.count, &bytes, sizeof bytes);
}

inline bool is_cancelled(const ::MPI_Status& status) { return status.cancelled != 0; }

inline void set_cancelled(::MPI_Status& status, bool cancelled) { status.cancelled = cancelled ? 1 : 0; }

}  // namespace berth::runtime::mpi::boundary
