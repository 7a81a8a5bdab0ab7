#pragma once

#include <algorithm>
#include <cstdint>
#include <string>

#include "runtime/mpi/messages/transfer.hpp"

namespace berth::runtime::mpi {

// The layout is MPICH's. MPI_ERROR is left alone, because only the calls that complete several requests set
// it.
inline void set_status(MPI_Status* status, int source, int tag, std::uint64_t bytes, bool cancelled = false) {
  if (status == nullptr) return;
  status->count_lo = static_cast<int>(bytes);
  status->count_hi_and_cancelled = static_cast<int>((bytes >> 32 << 1) | (cancelled ? 1 : 0));
  status->MPI_SOURCE = source;
  status->MPI_TAG = tag;
}

inline void set_empty_status(MPI_Status* status, bool cancelled = false) {
  set_status(status, MPI_ANY_SOURCE, MPI_ANY_TAG, 0, cancelled);
}

inline void set_status(MPI_Status* status, const Transfer& receive) {
  const MatchHeader& header = receive.envelope.header;
  set_status(status, header.source, header.tag, std::min(receive.message_size, receive.data.size()));
}

inline std::uint64_t bytes_in(const MPI_Status& status) {
  return std::uint64_t{static_cast<std::uint32_t>(status.count_hi_and_cancelled)} >> 1 << 32 |
         static_cast<std::uint32_t>(status.count_lo);
}

[[gnu::cold]] inline Failure truncation(const Transfer& receive, MPI_Comm comm) {
  return {MPI_ERR_TRUNCATE,
          "rank " + std::to_string(receive.envelope.header.source) + " sent " +
              std::to_string(receive.message_size) + " bytes, and the buffer holds " +
              std::to_string(receive.data.size()),
          comm};
}

}  // namespace berth::runtime::mpi
