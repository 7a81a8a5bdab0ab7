#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "runtime/transport/network/driver.hpp"

namespace berth::runtime::mpi {

// What a process has sent to other machines and received from them, in messages and remote accesses.
struct NetworkUse {
  NetworkDevice device;
  Traffic sent;
  Traffic received;
};

// Counts a process's messages for `mpirun -M`. The messages inside collectives count too.
class Statistics {
 public:
  enum class SendKind : std::uint8_t { eager, rendezvous };
  // A message is expected if its receive was posted before it arrived.
  enum class ReceiveKind : std::uint8_t { expected, unexpected };

  [[gnu::cold]] void count_send(ProcessId to, std::size_t size, SendKind kind);
  [[gnu::cold]] void count_receive(std::size_t size, ReceiveKind kind);

  // Returns the counters and the network's device, as NAME=VALUE words.
  std::string to_text(const std::optional<NetworkUse>& network) const;

 private:
  Traffic eager_;
  Traffic rendezvous_;
  Traffic expected_;
  Traffic unexpected_;
  std::map<ProcessId, Traffic> sent_to_;
};

}  // namespace berth::runtime::mpi
