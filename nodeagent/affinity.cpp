#include "nodeagent/affinity.hpp"

#include <sched.h>

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "nodeagent/cpu_list.hpp"

namespace berth {
namespace {
using CpuMask = std::array<cpu_set_t, most_cpus / CPU_SETSIZE>;
}  // namespace

bool bind_to(const std::set<int>& cpus) {
  if (cpus.empty() || !std::ranges::includes(current_cpus(), cpus)) return false;
  set_cpus(cpus);
  return true;
}

std::set<int> current_cpus() {
  CpuMask mask{};
  ::sched_getaffinity(0, sizeof mask, mask.data());
  std::set<int> cpus;
  for (int cpu = 0; cpu < most_cpus; ++cpu) {
    if (CPU_ISSET_S(static_cast<std::size_t>(cpu), sizeof mask, mask.data()) != 0) cpus.insert(cpu);
  }
  return cpus;
}

void set_cpus(const std::set<int>& cpus) {
  CpuMask mask{};
  for (const int cpu : cpus) CPU_SET_S(static_cast<std::size_t>(cpu), sizeof mask, mask.data());
  if (::sched_setaffinity(0, sizeof mask, mask.data()) != 0) throw_errno("bind to the job's CPUs");
}

}  // namespace berth
