#pragma once

#include <cstdint>
#include <span>

#include "runtime/transport/network/driver.hpp"
#include "runtime/transport/remote/layout.hpp"

// The packets of remote access. engine.hpp shows the order in which they are sent.
namespace berth::runtime::remote {

enum class PacketKind : std::uint8_t {
  introduction,  // The data is the sender's network address. It comes before all its other packets.
  // From an origin to a target.
  put,          // The data is to be stored.
  get,          // The reply has the data. A get with no runs only confirms the packets before it.
  update,       // The data is the operand of an atomic operation.
  fetch,        // The same, and the reply has the old value.
  direct_put,   // The target is to post its memory for a direct transfer.
  direct_get,   // The target is to send its memory as a direct transfer.
  key_request,  // The reply has the RdmaKey of the target's memory, or no data if there is none.
  // From a target to an origin.
  clear_to_send,  // The origin is to send the data of a direct put.
  reply           // The request has been carried out.
};

// Names an Origin or a Target within its process, as a port names a socket. None is used twice.
using Port = std::uint32_t;

// An origin numbers the requests that it wants a reply to. No request has the number zero.
using RequestNumber = std::uint64_t;

// Says which atomic operation a request is for. Only the TargetMemory gives it a meaning.
using OperationCode = std::array<std::uint32_t, 3>;

// A packet's payload is this header, then the runs of target memory, and then the data.
struct Header {
  Port to = 0;
  Port from = 0;
  RequestNumber request = 0;
  // The tag of a direct transfer.
  std::uint64_t tag = 0;
  OperationCode operation{};
  std::uint32_t runs = 0;
};

// A packet that has been received. It is valid only until its handler returns.
struct Received {  // NOLINT(bugprone-exception-escape): a small_vector's move allocates nothing.
  ProcessId sender;
  PacketKind kind;
  Header header;
  Layout runs;
  std::span<const std::byte> data;
};

// What one packet may carry. An element of an atomic operation may add a few runs, so some room is left.
inline constexpr std::size_t max_packet_data = std::size_t{56} << 10;
inline constexpr std::size_t max_packet_runs = 200;

}  // namespace berth::runtime::remote
