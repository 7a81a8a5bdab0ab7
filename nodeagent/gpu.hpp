#pragma once

#include <set>
#include <string>
#include <vector>

#include "nodeagent/adapter.hpp"

namespace berth {

struct Gpu {
  // Its number on the node, as in PBS_GPUFILE.
  int number = 0;
  // NVIDIA's name for the device. CUDA may number the devices in another order than NVML does, so
  // CUDA_VISIBLE_DEVICES has this. It is empty for a GPU that is only declared in the nodes file.
  std::string uuid;
  std::set<CoreId> near_cores;

  // A grant does not record the near cores.
  bool operator==(const Gpu& other) const { return number == other.number && uuid == other.uuid; }
};

// Asks NVIDIA's management library, NVML. The list is empty if the library or its driver is absent.
std::vector<Gpu> probe_gpus();

// The GPUs of a node whose line in the nodes file has gpus=COUNT.
std::vector<Gpu> declared_gpus(int count);

}  // namespace berth
