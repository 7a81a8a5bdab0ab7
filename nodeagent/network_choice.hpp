#pragma once

#include <string>

namespace berth {

// What berth's MPI would try first on this node, in a job that spans machines.
struct NetworkChoice {
  // Such as "libfabric's verbs;ofi_rxm on mlx5_0, at 200 Gb/s", or why there is none.
  std::string description;
  // An active adapter that it passes over for TCP, or "".
  std::string unused_adapter;
  bool is_none = false;
};

// Asks the runtime, through its program berth-show-network.
NetworkChoice first_network_choice();

}  // namespace berth
