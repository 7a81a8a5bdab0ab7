#include "runtime/mpi/communicators/hardware.hpp"

#include <hwloc.h>
#include <strings.h>

#include <memory>

#include "runtime/support/descriptor.hpp"
#include "runtime/transport/network/dynamic_library.hpp"

namespace berth::runtime::mpi {
namespace {

constexpr std::string_view hwloc_prefix = "hwloc://";

const DynamicLibrary& hwloc() {
  static const DynamicLibrary library =
      DynamicLibrary::system_or_bundled("libhwloc.so.15", "a question about the hardware");
  return library;
}
#define HWLOC(function) BERTH_FIND(hwloc(), function)

// The machine's topology, and the CPUs that this process is bound to.
class BoundTopology {
 public:
  BoundTopology() {
    hwloc_topology_t made = nullptr;
    if (HWLOC(hwloc_topology_init)(&made) != 0) throw_system_error("start hwloc");
    topology_.reset(made);
    // Processes with different cpusets must still number the hardware alike.
    if (HWLOC(hwloc_topology_set_flags)(made, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED) != 0 ||
        HWLOC(hwloc_topology_load)(made) != 0 || HWLOC(hwloc_get_cpubind)(made, binding_.get(), 0) != 0)
      throw_system_error("read this machine's topology");
  }

  bool has(hwloc_obj_type_t type) const { return object(type, 0) != nullptr; }

  std::optional<unsigned> instance_of(hwloc_obj_type_t type) const {
    for (unsigned index = 0; object(type, index) != nullptr; ++index) {
      const hwloc_obj* const each = object(type, index);
      if (each->cpuset != nullptr && HWLOC(hwloc_bitmap_isincluded)(binding_.get(), each->cpuset) != 0)
        return index;
    }
    return std::nullopt;
  }

 private:
  const hwloc_obj* object(hwloc_obj_type_t type, unsigned index) const {
    const int depth = HWLOC(hwloc_get_type_depth)(topology_.get(), type);
    if (depth == HWLOC_TYPE_DEPTH_UNKNOWN || depth == HWLOC_TYPE_DEPTH_MULTIPLE) return nullptr;
    return HWLOC(hwloc_get_obj_by_depth)(topology_.get(), depth, index);
  }

  std::unique_ptr<hwloc_topology, void (*)(hwloc_topology_t)> topology_{nullptr,
                                                                        HWLOC(hwloc_topology_destroy)};
  std::unique_ptr<hwloc_bitmap_s, void (*)(hwloc_bitmap_t)> binding_{HWLOC(hwloc_bitmap_alloc)(),
                                                                     HWLOC(hwloc_bitmap_free)};
};

}  // namespace

std::vector<HardwareLevel> hardware_levels() {
  const BoundTopology topology;
  std::vector<HardwareLevel> levels;
  for (const hwloc_obj_type_t type :
       {HWLOC_OBJ_MACHINE, HWLOC_OBJ_PACKAGE, HWLOC_OBJ_NUMANODE, HWLOC_OBJ_L3CACHE, HWLOC_OBJ_L2CACHE,
        HWLOC_OBJ_L1CACHE, HWLOC_OBJ_CORE, HWLOC_OBJ_PU}) {
    if (topology.has(type))
      levels.push_back(
          {std::string(hwloc_prefix) + HWLOC(hwloc_obj_type_string)(type), topology.instance_of(type)});
  }
  return levels;
}

std::optional<unsigned> hardware_instance(std::string_view name) {
  const std::string full_name = std::string(name.starts_with(hwloc_prefix) ? "" : hwloc_prefix).append(name);
  for (const HardwareLevel& level : hardware_levels()) {
    if (::strcasecmp(level.name.c_str(), full_name.c_str()) == 0) return level.instance;
  }
  return std::nullopt;
}
#undef HWLOC

}  // namespace berth::runtime::mpi
