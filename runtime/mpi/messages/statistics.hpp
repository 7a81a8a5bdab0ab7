#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "runtime/transport/network/network.hpp"

namespace berth::mpi {

// A process's messages, for mpirun's statistics. Those inside collectives count too.
class Tally {
 public:
  explicit Tally(int processes) : sent_to_(static_cast<std::size_t>(processes)) {}

  [[gnu::cold]] void count_send(ProcessId to, std::size_t size, bool eager);
  // `expected`: the receive was posted before the message came.
  [[gnu::cold]] void count_receive(std::size_t size, bool expected);

  // NAME=NUMBER words.
  std::string figures(const Network* network) const;

 private:
  Traffic eager_;
  Traffic rendezvous_;
  Traffic expected_;
  Traffic unexpected_;
  std::vector<Traffic> sent_to_;
};

}  // namespace berth::mpi
