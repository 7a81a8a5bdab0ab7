#include "launch/node/adapter_counters.hpp"

#include <fstream>

#include "nodeagent/probe.hpp"

namespace berth::launch {
namespace fs = std::filesystem;
namespace {

// Each file holds one number. Some cannot be read, or say "N/A".
void add_files(const fs::path& directory, std::string_view prefix, Counters& counters) {
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator(directory, absent)) {
    const std::string name = entry.path().filename();
    std::int64_t value = 0;
    if (name.starts_with(prefix) && std::ifstream(entry.path()) >> value)
      counters[name.substr(prefix.size())] += value;
  }
}

// ipathfs has one file with a name on each line, and another with a native 64-bit number for each name.
void add_ipathfs(Counters& counters) {
  const fs::path root = variable("IPATH_IPATHFS_PATH").value_or("/ipathfs");
  std::ifstream names(root / "driver_stats_names");
  std::ifstream values(root / "driver_stats", std::ios::binary);
  std::int64_t value = 0;
  for (std::string name;
       std::getline(names, name) && values.read(reinterpret_cast<char*>(&value), sizeof value);)
    counters[name] = value;
}

Counters difference(const Counters& before, const Counters& after) {
  Counters grown;
  for (const auto& [name, value] : after) {
    if (const auto old = before.find(name); old != before.end()) grown[name] = value - old->second;
  }
  return grown;
}

}  // namespace

AdapterCounters read_adapter_counters(const std::optional<Grant>& grant) {
  AdapterCounters counters;
  for (const Unit& unit : probe_units(sysfs_root())) {
    if (grant && !grant->contexts.empty() && !grant->contexts.contains(unit.number)) continue;
    const fs::path device = sysfs_root() / "class/infiniband" / unit.name;
    std::error_code absent;
    for (const fs::directory_entry& port : fs::directory_iterator(device / "ports", absent))
      add_files(port.path() / "counters", "", counters.counters);
    // hfi1 shows the same driver statistics under each unit.
    if (counters.driver.empty()) add_files(device / "hw_counters", "DRIVER_", counters.driver);
  }
  if (counters.driver.empty()) add_ipathfs(counters.driver);
  return counters;
}

AdapterCounters counter_growth(const AdapterCounters& before, const AdapterCounters& after) {
  return {difference(before.counters, after.counters), difference(before.driver, after.driver)};
}

}  // namespace berth::launch
