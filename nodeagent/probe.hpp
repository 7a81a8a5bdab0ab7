#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "nodeagent/machine.hpp"
#include "nodeagent/verbs.hpp"

namespace berth {

// BERTH_SYSFS, or /sys.
std::filesystem::path sysfs_root();

// The adapters that PSM drives, in order of unit number.
std::vector<Unit> probe_units(const std::filesystem::path& sysfs);

// The ports of all RDMA devices, of any maker. A tree other than /sys has none, since libibverbs reads /sys.
std::vector<VerbsPort> probe_verbs_ports(const std::filesystem::path& sysfs);

// `cpuset` is as for probe_cores.
Machine probe_machine(const std::optional<std::set<int>>& cpuset = {});

}  // namespace berth
