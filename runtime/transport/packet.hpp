#pragma once

#include <cstddef>
#include <cstdint>

// transport/ carries packets between the processes of a job, for MPI and OpenSHMEM alike. It gives a packet's
// kind and match header no meaning.
//
//   shm/      rings in shared memory, between processes on one machine. Start at shm/segment.hpp.
//   network/  packets and direct transfers between machines. Start at network/network.hpp.
//   remote/   puts, gets and atomics on other machines, built on network/. Start at remote/engine.hpp.
//   psm/      the network driver for InfiniPath.
//   ofi/      the network driver for libfabric.
//   tcp/      connections to the processes of other jobs.
//
// Every transport delivers the packets of one sender whole, once, and in the order of sending.
namespace berth::runtime {

// A process's rank in the whole job, which is its rank in MPI_COMM_WORLD. MPI gives the higher numbers to the
// processes of other jobs.
using ProcessId = int;
// A cell of a ring has 24 bits for its sender.
inline constexpr std::uint32_t max_job_size = 1U << 24;

// Counts messages and their bytes, for mpirun's statistics.
struct Traffic {
  std::uint64_t messages = 0;
  std::uint64_t bytes = 0;

  void add(std::size_t size) {
    ++messages;
    bytes += size;
  }
  Traffic operator+(const Traffic& other) const { return {messages + other.messages, bytes + other.bytes}; }
};

// What MPI matches a message to a receive by.
struct MatchHeader {
  // The context id of the communicator, as its receiver knows it.
  std::uint32_t context;
  // The sender's rank in that communicator.
  std::int32_t source;
  std::int32_t tag;
};

// A received packet. The payload lies in the transport's own buffer, and is valid only until the handler that
// was given the packet returns.
struct Packet {
  ProcessId sender;
  std::uint8_t kind;
  MatchHeader header;
  const std::byte* payload;
  std::size_t length;
};

}  // namespace berth::runtime
