#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <stdexcept>
#include <string>

#include "runtime/transport/packet.hpp"

namespace berth {

// PSM's name for a job: random, and the same for all its processes.
using JobKey = std::array<std::uint8_t, 16>;

// A send or receive that the wire holds until it is complete.
struct Operation {
  // libfabric's providers may use this.
  std::array<void*, 8> provider_space{};
  // Negative for a receive from anyone.
  ProcessId peer = -1;
  // Only the low 56 bits may be set.
  std::uint64_t tag = 0;
  // A complete receive has the part that was filled. A receive from anyone has nothing if the message was too
  // long.
  std::span<std::byte> bytes;
  // For SharedWire.
  void* user = nullptr;
};

class WireFailure : public std::runtime_error {
 public:
  WireFailure(ProcessId peer, const std::string& cause)
      : std::runtime_error(
            (peer < 0 ? "the network failed: " : "cannot reach rank " + std::to_string(peer) + ": ") +
            cause) {}
};

// Tagged messages between machines: what PSM and libfabric have in common. One sender's match receives in
// order, but they may complete in any order.
class Wire {
 public:
  using AddressOf = std::function<std::string(ProcessId)>;

  virtual ~Wire() = default;

  // Any bytes.
  virtual std::string address() const = 0;
  // Every process calls this once. `address_of` may be kept, and used when a peer is first sent to.
  virtual void connect(std::span<const ProcessId> peers, AddressOf address_of) = 0;

  // False if they must be tried again later.
  virtual bool send(Operation& operation) = 0;
  virtual bool receive(Operation& operation) = 0;
  // Makes progress, and gives an operation that is complete, or null.
  virtual Operation* poll() = 0;
};

}  // namespace berth
