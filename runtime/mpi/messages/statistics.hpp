#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "runtime/transport/network/network.hpp"

namespace berth::runtime::mpi {

// Counts a process's messages for `mpirun -M`. The messages inside collectives count too.
class Statistics {
 public:
  enum class SendKind : std::uint8_t { eager, rendezvous };
  // A message is expected if its receive was posted before it arrived.
  enum class ReceiveKind : std::uint8_t { expected, unexpected };

  explicit Statistics(int processes) : sent_to_(static_cast<std::size_t>(processes)) {}

  void add_peer() { sent_to_.emplace_back(); }
  [[gnu::cold]] void count_send(ProcessId to, std::size_t size, SendKind kind);
  [[gnu::cold]] void count_receive(std::size_t size, ReceiveKind kind);

  // Returns the counters and the network's device, as NAME=VALUE words. `network` is null for a job on one
  // machine.
  std::string to_text(const Network* network) const;

 private:
  Traffic eager_;
  Traffic rendezvous_;
  Traffic expected_;
  Traffic unexpected_;
  std::vector<Traffic> sent_to_;
};

}  // namespace berth::runtime::mpi
