#include "nodeagent/amd_gpus.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <map>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "nodeagent/cpu_list.hpp"

namespace berth {
namespace {

using KfdProperties = std::map<std::string, std::int64_t>;

// The file has a line such as "simd_count 440" for each property.
KfdProperties read_kfd_properties(const std::filesystem::path& node) {
  std::string text;
  try {
    text = read_file(node / "properties");
  } catch (const Error&) {
    // The kernel refuses to describe a GPU that this process's cgroup may not use.
    return {};
  }
  KfdProperties properties;
  for (const std::string_view line : split(text, '\n')) {
    if (const auto fields = words(line); fields.size() == 2)
      properties[std::string(fields.front())] = parse_integer(fields.back()).value_or(0);
  }
  return properties;
}

// `location` has the PCI bus in its high byte, and then five bits for the device. The last three bits are
// left out: a GPU is function 0, and one that is partitioned puts the partition's number there.
std::set<CoreId> cores_near_pci_device(const std::filesystem::path& sysfs, std::int64_t domain,
                                       std::int64_t location) {
  const std::string address =
      fmt::format("{:04x}:{:02x}:{:02x}.0", domain, (location >> 8) & 0xff, (location >> 3) & 0x1f);
  const std::filesystem::path list = sysfs / "bus/pci/devices" / address / "local_cpulist";
  if (!std::filesystem::exists(list)) return {};
  return parse_cpu_list(std::string(trim(read_file(list))));
}

}  // namespace

std::vector<Gpu> probe_amd_gpus(const std::filesystem::path& sysfs, const std::filesystem::path& devices) {
  const std::filesystem::path nodes = sysfs / "class/kfd/kfd/topology/nodes";
  std::vector<Gpu> gpus;
  std::error_code absent;
  for (int node = 0; std::filesystem::exists(nodes / std::to_string(node), absent); ++node) {
    KfdProperties properties = read_kfd_properties(nodes / std::to_string(node));
    // KFD lists each NUMA node's CPUs as a node too, which has no SIMD units.
    if (properties["simd_count"] == 0) continue;
    const auto device = devices / fmt::format("dri/renderD{}", properties["drm_render_minor"]);
    if (::access(device.c_str(), R_OK | W_OK) != 0) continue;
    gpus.push_back(
        {.number = static_cast<int>(gpus.size()),
         .near_cores = cores_near_pci_device(sysfs, properties["domain"], properties["location_id"]),
         .is_amd = true,
         .device = device});
  }
  return gpus;
}

}  // namespace berth
