#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "nodeagent/machine.hpp"

namespace berth {

// The machine without its units, from hwloc. Its usable cores are those with a CPU in `cpuset`, or by default
// those that this process's cgroup and affinity allow.
Machine probe_cores(const std::optional<std::set<int>>& cpuset = {});

enum class CpuLevel { hwthread, core, l3cache, numa, socket };
// The CPUs by the object that they belong to, in hwloc's order.
std::vector<std::set<int>> group_cpus(const std::set<int>& cpus, CpuLevel level);

}  // namespace berth
