#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>

#include "runtime/transport/packet.hpp"

namespace berth::runtime {

// The UUID by which PSM knows a job. It is random, and the same for all the job's processes.
using PsmJobKey = std::array<std::uint8_t, 16>;

// Gives access by RDMA to a place in another process's memory.
struct RdmaKey {
  std::uint64_t key = 0;
  // What the provider calls that place: its address, or its offset in the registered memory.
  std::uint64_t address = 0;
};

// Whether a key must be 64 random bits, or may be whatever the adapter makes.
enum class KeyKind : bool { random, any };

// A send or receive, or an RDMA write or read. The driver keeps a pointer to it until poll() returns it.
struct TaggedOperation {
  // This is a struct fi_context2, which libfabric's providers may use. It must be the first member.
  std::array<void*, 8> provider_space{};
  // The peer is negative for a receive from any process.
  ProcessId peer = -1;
  // Only the low DriverLimits::tag_bits bits may be set.
  std::uint64_t tag = 0;
  // When a receive completes, this becomes the part that was filled. If the message was too long for a
  // receive from any process, it becomes empty.
  std::span<std::byte> bytes;
  // A send goes on with these bytes, after `bytes`. It is empty unless the driver can_gather().
  std::span<const std::byte> more_bytes;
  // The memory that an RDMA operation writes or reads.
  RdmaKey place;
  // The SharedDriver::Client that started the operation.
  void* client = nullptr;
};

// What a driver can carry. The defaults are the most that berth uses. A longer message takes several
// transfers, so that the launcher sees progress, and so that each fits PSM's 32-bit lengths.
struct DriverLimits {
  // With fewer bits, a stranger could guess a tag.
  static constexpr int least_tag_bits = 40;
  static constexpr std::size_t least_message_size = std::size_t{128} << 10;

  int tag_bits = 56;
  std::size_t message_size = std::size_t{16} << 20;
};

// What a driver sends through, in words for the user.
struct NetworkDevice {
  std::string provider;
  std::string name;
};

class NetworkFailure : public std::runtime_error {
 public:
  NetworkFailure(ProcessId peer, const std::string& cause)
      : std::runtime_error(
            (peer < 0 ? "the network failed: " : "cannot reach rank " + std::to_string(peer) + ": ") + cause),
        cause_(cause) {}

  const std::string& cause() const { return cause_; }

 private:
  std::string cause_;
};

// Tagged messages between machines, which is what PSM and libfabric have in common. The messages of one
// sender match receives in order, but they may complete in any order.
class Driver {
 public:
  using AddressOf = std::function<std::string(ProcessId)>;

  virtual ~Driver() = default;

  virtual NetworkDevice device() const = 0;
  virtual DriverLimits limits() const { return {}; }
  virtual bool can_gather() const { return false; }
  // What other processes need in order to reach this one. It may hold any bytes.
  virtual std::string address() const = 0;
  // Every process calls this before it sends. `address_of` may be kept, and used when a peer is first sent
  // to.
  virtual void connect(AddressOf address_of) = 0;
  // Gives a peer's address, so that `address_of` need not be asked for it.
  virtual void add_peer(ProcessId /*peer*/, const std::string& /*address*/) {}

  // These return false if the driver is out of resources, and the operation must be tried again later.
  virtual bool send(TaggedOperation& operation) = 0;
  virtual bool receive(TaggedOperation& operation) = 0;
  // Makes progress, and returns an operation that is complete, or null.
  virtual TaggedOperation* poll() = 0;

  // Lets peers write and read the memory. Returns nothing if the driver cannot, or has no such key.
  virtual std::optional<RdmaKey> register_memory(std::span<std::byte> /*memory*/, KeyKind /*kind*/) {
    return std::nullopt;
  }
  virtual void deregister_memory(const RdmaKey& /*key*/) {}
  // These need a key, so a driver that gives none need not have them. A write is complete when its data is in
  // the peer's memory.
  virtual bool write(TaggedOperation& operation) {
    throw NetworkFailure(operation.peer, "the driver has no RDMA");
  }
  virtual bool read(TaggedOperation& operation) {
    throw NetworkFailure(operation.peer, "the driver has no RDMA");
  }
};

}  // namespace berth::runtime
