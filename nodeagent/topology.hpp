#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "nodeagent/adapter.hpp"

namespace berth {

// The machine without its units, from hwloc. Its usable cores are those with a CPU in `cpuset`, or by default
// those that this process's cgroup and affinity allow.
Machine probe_cores(const std::optional<std::set<int>>& cpuset = {});

// The kernel's notation, such as "0-15,32-47". Empty if the text is not such a list.
std::set<int> parse_cpu_list(const std::string& text);

// Keeps this process and its later children to these CPUs. False, with no change, if there are none or the
// engine has put the process on others.
bool bind_to(const std::set<int>& cpus);
std::set<int> current_cpus();
void set_cpus(const std::set<int>& cpus);

enum class CpuLevel { hwthread, core, numa, socket };
// The CPUs by the object that they belong to, in hwloc's order.
std::vector<std::set<int>> group_cpus(const std::set<int>& cpus, CpuLevel level);

}  // namespace berth
