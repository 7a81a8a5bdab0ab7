#pragma once

#include <filesystem>
#include <vector>

#include "nodeagent/gpu.hpp"

namespace berth {

// Reads the topology that AMD's kernel driver for compute, KFD, keeps in sysfs. The GPUs are numbered as ROCm
// numbers them: in the order of KFD's nodes, leaving out those whose device in `devices` this user cannot
// open.
std::vector<Gpu> probe_amd_gpus(const std::filesystem::path& sysfs, const std::filesystem::path& devices);

}  // namespace berth
