#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "nodeagent/adapter.hpp"

namespace berth {

struct Gpu {
  // Its number on the node, as in PBS_GPUFILE.
  int number = 0;
  // NVIDIA's name for the device. CUDA may number the devices in another order than NVML does, so
  // CUDA_VISIBLE_DEVICES has this. It is empty for AMD's GPUs, and for one that is only declared in the nodes
  // file.
  std::string uuid;
  std::set<CoreId> near_cores;
  // ROCm knows it by its number.
  bool is_amd = false;
  // A running job on this machine has it, perhaps one of another user's queue; see PinnedCores.
  bool is_in_use = false;
  // The file that a process must open to use it. It is empty for a GPU that is only declared.
  std::filesystem::path device;

  // A grant does not record the near cores, the device, or whether it was in use.
  bool operator==(const Gpu& other) const {
    return number == other.number && uuid == other.uuid && is_amd == other.is_amd;
  }
};

// The GPUs that NVIDIA's management library, NVML, lists, or else AMD's. A job cannot say which maker's it
// needs, and beside NVIDIA's cards an AMD GPU is most often the processor's own small one.
std::vector<Gpu> probe_gpus();

// The GPUs of a node whose line in the nodes file has gpus=COUNT.
std::vector<Gpu> declared_gpus(int count);

}  // namespace berth
