#pragma once

#include <cstdint>

#include "runtime/mpi/common/types.hpp"
#include "runtime/transport/packet.hpp"

namespace berth::runtime::mpi {

inline constexpr ProcessId any_process = MPI_ANY_SOURCE;
inline constexpr ProcessId no_process = MPI_PROC_NULL;

// The address of a message. A receive matches a message if the peer, the context and the tag agree. The
// header's source is not matched: it is there for the receiver's MPI_Status.
struct Envelope {
  // The process at the other end.
  ProcessId peer;
  MatchHeader header;
};

// A communicator has eight consecutive context ids, so that one kind of traffic never matches another's
// receives. `tagged_collective` is for collectives that only some of its ranks take part in.
enum class ContextOffset : std::uint32_t {
  point_to_point,
  collective,
  nonblocking_collective,
  tagged_collective,
  one_sided,
  partitioned_setup,
  partitioned
};
inline constexpr std::uint32_t contexts_per_comm = 8;

inline Envelope with_offset(Envelope envelope, ContextOffset offset) {
  envelope.header.context += static_cast<std::uint32_t>(offset);
  return envelope;
}

// Whether the library sent the message for its own purposes, and not the program.
inline bool is_internal(const MatchHeader& header) { return header.context % contexts_per_comm != 0; }

// Which parts of a receive's envelope are MPI_ANY_SOURCE or MPI_ANY_TAG.
enum class Wildcards { none, peer, tag, both };

inline Wildcards wildcards_in(const Envelope& pattern) {
  return static_cast<Wildcards>((pattern.peer == any_process ? 1 : 0) |
                                (pattern.header.tag == MPI_ANY_TAG ? 2 : 0));
}

}  // namespace berth::runtime::mpi
