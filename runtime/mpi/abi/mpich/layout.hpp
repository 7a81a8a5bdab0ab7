#pragma once

#include <cstdint>

#pragma GCC visibility push(default)
extern "C" {
#include "runtime/mpi/abi/mpich/types.h"
}
#pragma GCC visibility pop

// Where MPICH's ABI keeps a status's count, in bytes, and its mark of a cancellation.
namespace berth::runtime::mpi::boundary {

inline std::uint64_t count_in(const ::MPI_Status& status) {
  return std::uint64_t{static_cast<std::uint32_t>(status.count_hi_and_cancelled)} >> 1 << 32 |
         static_cast<std::uint32_t>(status.count_lo);
}

inline void set_count(::MPI_Status& status, std::uint64_t bytes) {
  status.count_lo = static_cast<int>(bytes);
  status.count_hi_and_cancelled = static_cast<int>(bytes >> 32 << 1) | (status.count_hi_and_cancelled & 1);
}

inline bool is_cancelled(const ::MPI_Status& status) { return (status.count_hi_and_cancelled & 1) != 0; }

inline void set_cancelled(::MPI_Status& status, bool cancelled) {
  status.count_hi_and_cancelled = (status.count_hi_and_cancelled & ~1) | (cancelled ? 1 : 0);
}

}  // namespace berth::runtime::mpi::boundary
