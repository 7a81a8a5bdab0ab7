#include "nodeagent/probe.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>

#include "base/environment.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "nodeagent/cpu_list.hpp"
#include "nodeagent/topology.hpp"
#include "nodeagent/verbs.hpp"

namespace berth {
namespace fs = std::filesystem;
namespace {

constexpr std::string_view real_sysfs = "/sys";

std::string attribute(const fs::path& file) {
  return fs::exists(file) ? std::string(trim(read_file(file))) : "";
}

Contexts contexts_in(const fs::path& file) {
  const std::string text = read_file(file);
  const auto count = parse_integer(trim(text));
  if (!count || *count < 0 || *count > most_slots_per_node.count) {
    throw Error({file, 1}, fmt::format("{} is not a number of contexts.", quote(trim(text))));
  }
  return {*count};
}

bool has_port(const fs::path& device, const char* file, std::string_view state) {
  std::error_code no_ports;
  return std::any_of(fs::directory_iterator(device / "ports", no_ports), fs::directory_iterator(),
                     [&](const auto& port) { return attribute(port.path() / file).ends_with(state); });
}

Unit read_unit(const fs::path& device, const AdapterFamily& family, int position) {
  const std::string name = device.filename();
  // The older driver calls contexts ports, does not count the free ones, and numbers its units itself.
  const bool older = family.driver == "ib_ipath";
  const auto number = older ? parse_integer(attribute(device / "device/unit"))
                      : name.starts_with(family.device_prefix)
                          ? parse_integer(name.substr(family.device_prefix.size()))
                          : std::nullopt;
  return {.number = static_cast<int>(number.value_or(position)),
          .name = name,
          .family = &family,
          .contexts = contexts_in(device / (older ? "device/nports" : "nctxts")),
          .free_contexts = contexts_in(device / (older ? "device/nports" : "nfreectxts")),
          // A port with a link but no subnet manager reads INIT, and carries nothing.
          .active = has_port(device, "state", ": ACTIVE"),
          .linked = has_port(device, "phys_state", ": LinkUp"),
          .numa_node = static_cast<int>(parse_integer(attribute(device / "device/numa_node")).value_or(-1)),
          .near_cores = parse_cpu_list(attribute(device / "device/local_cpulist"))};
}

}  // namespace

fs::path sysfs_root() {
  const auto root = variable("BERTH_SYSFS");
  if (!root) return real_sysfs;
  if (!fs::is_directory(*root)) {
    throw Error(fmt::format("BERTH_SYSFS is {}, which is not a directory.", quote(*root)),
                "Name a tree laid out like /sys, or unset it.");
  }
  return fs::canonical(*root);
}

std::vector<Unit> probe_units(const fs::path& sysfs) {
  // The devices are sorted by PCI address. One that udev has renamed takes its number from this order.
  std::multimap<fs::path, fs::path> devices;
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(sysfs / "class/infiniband", absent)) {
    devices.emplace(fs::weakly_canonical(entry.path() / "device").filename(), entry.path());
  }
  std::vector<Unit> units;
  for (const auto& [address, device] : devices) {
    const AdapterFamily* const family =
        family_of(fs::read_symlink(device / "device/driver", absent).filename().native());
    if (family == nullptr) continue;
    units.push_back(
        read_unit(device, *family, static_cast<int>(std::ranges::count(units, family, &Unit::family))));
  }
  std::ranges::stable_sort(units, {}, &Unit::number);
  if (units.empty() || sysfs != real_sysfs) return units;
  std::map<std::string, bool> active;
  for (const VerbsPort& port : verbs_ports()) active[port.device] |= port.is_active();
  for (Unit& unit : units) {
    if (active.contains(unit.name)) unit.active = active.at(unit.name);
  }
  return units;
}

std::vector<VerbsPort> probe_verbs_ports(const fs::path& sysfs) {
  std::error_code absent;
  const bool has_devices =
      sysfs == real_sysfs && !fs::is_empty(sysfs / "class/infiniband", absent) && !absent;
  return has_devices ? verbs_ports() : std::vector<VerbsPort>{};
}

Machine probe_machine(const std::optional<std::set<int>>& cpuset) {
  Machine machine = probe_cores(cpuset);
  machine.units = probe_units(sysfs_root());
  return machine;
}

}  // namespace berth
