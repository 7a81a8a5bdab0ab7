#include "nodeagent/topology.hpp"

#include <hwloc.h>

#include <array>
#include <cstdlib>
#include <memory>

#include "base/error.hpp"
#include "nodeagent/hwloc_bitmap.hpp"

namespace berth {
namespace {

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

std::set<int> own_cpus(const Topology& topology) {
  const Bitmap cpus = new_bitmap();
  if (hwloc_get_cpubind(topology.get(), cpus.get(), HWLOC_CPUBIND_THREAD) != 0)
    throw_errno("read this process's affinity");
  hwloc_bitmap_and(cpus.get(), cpus.get(), hwloc_topology_get_allowed_cpuset(topology.get()));
  return cpus_in(cpus.get());
}

// Loading is quicker without the objects that are not needed. The result has only those of the `kept` type,
// and those that hwloc always keeps.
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

std::vector<std::set<int>> group_cpus(const std::set<int>& cpus, CpuLevel level) {
  constexpr std::array types = {HWLOC_OBJ_PU, HWLOC_OBJ_CORE, HWLOC_OBJ_L3CACHE, HWLOC_OBJ_NUMANODE,
                                HWLOC_OBJ_PACKAGE};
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
