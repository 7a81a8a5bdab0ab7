#include "nodeagent/topology.hpp"

#include <hwloc.h>
#include <sched.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>

#include "base/error.hpp"
#include "base/text.hpp"

namespace berth {
namespace {

// Linux's own limit.
constexpr int most_cpus = 8192;
using CpuMask = std::array<cpu_set_t, most_cpus / CPU_SETSIZE>;

using Topology = std::unique_ptr<hwloc_topology, void (*)(hwloc_topology_t)>;

Topology new_topology() {
  // The plugins find GPUs and PCI devices, and loading them takes longer than all the rest.
  constexpr const char* plugins = "HWLOC_PLUGINS_PATH";
  const bool chosen_by_user = std::getenv(plugins) != nullptr;
  ::setenv(plugins, "", 0);
  hwloc_topology_t topology = nullptr;
  const int result = hwloc_topology_init(&topology);
  if (!chosen_by_user) ::unsetenv(plugins);
  if (result != 0) throw_errno("start hwloc");
  return {topology, hwloc_topology_destroy};
}

using Bitmap = std::unique_ptr<hwloc_bitmap_s, void (*)(hwloc_bitmap_t)>;

Bitmap new_bitmap() { return {hwloc_bitmap_alloc(), hwloc_bitmap_free}; }

// Empty for an endless one.
std::set<int> cpus_in(hwloc_const_bitmap_t bitmap) {
  std::set<int> cpus;
  for (int cpu = hwloc_bitmap_first(bitmap), last = hwloc_bitmap_last(bitmap); cpu >= 0 && cpu <= last;
       cpu = hwloc_bitmap_next(bitmap, cpu))
    cpus.insert(cpu);
  return cpus;
}

std::set<int> own_cpus(const Topology& topology) {
  const Bitmap cpus = new_bitmap();
  if (hwloc_get_cpubind(topology.get(), cpus.get(), HWLOC_CPUBIND_THREAD) != 0)
    throw_errno("read this process's affinity");
  hwloc_bitmap_and(cpus.get(), cpus.get(), hwloc_topology_get_allowed_cpuset(topology.get()));
  return cpus_in(cpus.get());
}

// With no objects but those of this type, and those that hwloc always keeps.
Topology load_topology(hwloc_obj_type_t kept) {
  Topology topology = new_topology();
  // The x86 backend visits every core, to add details that are of no use here.
  hwloc_topology_set_components(topology.get(), HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
  hwloc_topology_set_flags(topology.get(), HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
  hwloc_topology_set_all_types_filter(topology.get(), HWLOC_TYPE_FILTER_KEEP_NONE);
  hwloc_topology_set_type_filter(topology.get(), kept, HWLOC_TYPE_FILTER_KEEP_ALL);
  // A NUMA node has the CPUs of the object that it hangs from.
  for (const hwloc_obj_type_t parent : {HWLOC_OBJ_PACKAGE, HWLOC_OBJ_GROUP}) {
    if (kept == HWLOC_OBJ_NUMANODE)
      hwloc_topology_set_type_filter(topology.get(), parent, HWLOC_TYPE_FILTER_KEEP_STRUCTURE);
  }
  if (hwloc_topology_load(topology.get()) != 0) throw_errno("read this machine's topology");
  return topology;
}

}  // namespace

Machine probe_cores(const std::optional<std::set<int>>& cpuset) {
  const Topology topology = load_topology(HWLOC_OBJ_CORE);
  const std::set<int> allowed = cpuset ? *cpuset : own_cpus(topology);
  const int depth = hwloc_get_type_or_below_depth(topology.get(), HWLOC_OBJ_CORE);
  Machine machine;
  for (hwloc_obj_t core = hwloc_get_obj_by_depth(topology.get(), depth, 0); core != nullptr;
       core = core->next_cousin) {
    std::set<int> threads = cpus_in(core->cpuset);
    std::erase_if(threads, [&](int cpu) { return !allowed.contains(cpu); });
    if (threads.empty()) {
      machine.other_cores += Slots{1};
      continue;
    }
    machine.cores.push_back(hwloc_bitmap_first(core->cpuset));
    if (hwloc_topology_is_thissystem(topology.get()) != 0) machine.threads[machine.cores.back()] = threads;
  }
  return machine;
}

std::set<int> parse_cpu_list(const std::string& text) {
  // hwloc skips what it cannot read, and would take a huge number at its word.
  const auto is_cpu = [](std::string_view word) {
    return parse_integer(word).value_or(most_cpus) < most_cpus;
  };
  for (const std::string_view range : split(text, ',')) {
    if (!std::ranges::all_of(split(range, '-'), is_cpu)) return {};
  }
  const Bitmap bitmap = new_bitmap();
  return hwloc_bitmap_list_sscanf(bitmap.get(), text.c_str()) == 0 ? cpus_in(bitmap.get()) : std::set<int>{};
}

bool bind_to(const std::set<int>& cpus) {
  if (cpus.empty() || !std::ranges::includes(current_cpus(), cpus)) return false;
  set_cpus(cpus);
  return true;
}

// These two do without hwloc, which would have to read the topology first.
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

std::vector<std::set<int>> group_cpus(const std::set<int>& cpus, CpuLevel level) {
  constexpr std::array types = {HWLOC_OBJ_PU, HWLOC_OBJ_CORE, HWLOC_OBJ_NUMANODE, HWLOC_OBJ_PACKAGE};
  const hwloc_obj_type_t type = types[static_cast<std::size_t>(level)];
  const Topology topology = load_topology(type);
  const int depth = level == CpuLevel::core ? hwloc_get_type_or_below_depth(topology.get(), type)
                                            : hwloc_get_type_or_above_depth(topology.get(), type);
  std::vector<std::set<int>> groups;
  for (hwloc_obj_t object = hwloc_get_obj_by_depth(topology.get(), depth, 0); object != nullptr;
       object = object->next_cousin) {
    std::set<int> group = cpus_in(object->cpuset);
    std::erase_if(group, [&](int cpu) { return !cpus.contains(cpu); });
    if (!group.empty()) groups.push_back(std::move(group));
  }
  return groups;
}

}  // namespace berth
