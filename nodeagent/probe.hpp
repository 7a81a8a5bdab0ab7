#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "nodeagent/machine.hpp"

namespace berth {

// BERTH_SYSFS, or /sys.
std::filesystem::path sysfs_root();

// The adapters that PSM drives, in order of unit number.
std::vector<Unit> probe_units(const std::filesystem::path& sysfs);

// `cpuset` is as for probe_cores.
Machine probe_machine(const std::optional<std::set<int>>& cpuset = {});

}  // namespace berth
