#pragma once

#include <set>

// The CPUs that this process may run on. Children that it starts later inherit them. These calls go straight
// to the kernel, because hwloc would have to read the topology first.
namespace berth {

std::set<int> current_cpus();
void set_cpus(const std::set<int>& cpus);

// Narrows this process's CPUs to these. It changes nothing and gives false if the set is empty, or if the
// engine has not allowed the process all of them.
bool bind_to(const std::set<int>& cpus);

}  // namespace berth
