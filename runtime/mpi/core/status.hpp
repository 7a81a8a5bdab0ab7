#pragma once

#include <algorithm>
#include <cstdint>
#include <string>

#include "runtime/mpi/messages/transfer.hpp"

namespace berth::runtime::mpi {

// MPI_ERROR is left alone, because only the calls that complete several requests set
// it.
inline void set_status(Status* status, int source, int tag, std::uint64_t bytes, bool cancelled = false) {
  if (status == nullptr) return;
  status->source = source;
  status->tag = tag;
  status->bytes = bytes;
  status->cancelled = cancelled;
}

inline void set_empty_status(Status* status, bool cancelled = false) {
  set_status(status, MPI_ANY_SOURCE, MPI_ANY_TAG, 0, cancelled);
}

inline void set_status(Status* status, const Transfer& receive) {
  const MatchHeader& header = receive.envelope.header;
  set_status(status, header.source, header.tag, std::min(receive.message_size, receive.data.size()));
}

[[gnu::cold]] inline Failure truncation(const Transfer& receive, MPI_Comm comm) {
  return {MPI_ERR_TRUNCATE,
          "rank " + std::to_string(receive.envelope.header.source) + " sent " +
              std::to_string(receive.message_size) + " bytes, and the buffer holds " +
              std::to_string(receive.data.size()),
          comm};
}

}  // namespace berth::runtime::mpi
