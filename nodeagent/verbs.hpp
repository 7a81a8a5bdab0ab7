#pragma once

#include <string>
#include <vector>

namespace berth {

// A port of an RDMA device, as libibverbs sees it.
struct VerbsPort {
  std::string device;
  int number = 1;
  // "down", "initializing", "armed" or "active".
  std::string state;
  bool is_ethernet = false;
  // It is zero if this berth does not know the link's speed.
  double gigabits_per_second = 0;

  bool is_active() const { return state == "active"; }
};

// It lists only devices that this process can open.
std::vector<VerbsPort> verbs_ports();

}  // namespace berth
