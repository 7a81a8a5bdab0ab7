#include "launch/node/adapter_counters.hpp"

#include <fstream>

#include "nodeagent/probe.hpp"

namespace berth::launch {
namespace fs = std::filesystem;
namespace {

// One number in each file. Some cannot be read, or say "N/A".
void add_files(const fs::path& directory, std::string_view prefix, Figures& figures) {
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator(directory, absent)) {
    const std::string name = entry.path().filename();
    std::int64_t value = 0;
    if (name.starts_with(prefix) && std::ifstream(entry.path()) >> value)
      figures[name.substr(prefix.size())] += value;
  }
}

// A name on each line of one file, and a native 64-bit number for each in the other.
void add_ipathfs(Figures& figures) {
  const fs::path root = variable("IPATH_IPATHFS_PATH").value_or("/ipathfs");
  std::ifstream names(root / "driver_stats_names");
  std::ifstream values(root / "driver_stats", std::ios::binary);
  std::int64_t value = 0;
  for (std::string name;
       std::getline(names, name) && values.read(reinterpret_cast<char*>(&value), sizeof value);)
    figures[name] = value;
}

Figures difference(const Figures& before, const Figures& after) {
  Figures grown;
  for (const auto& [name, value] : after) {
    if (const auto old = before.find(name); old != before.end()) grown[name] = value - old->second;
  }
  return grown;
}

}  // namespace

Done read_adapter_figures(const std::optional<Grant>& grant) {
  Done figures;
  for (const Unit& unit : probe_units(sysfs_root())) {
    if (grant && !grant->contexts.empty() && !grant->contexts.contains(unit.number)) continue;
    const fs::path device = sysfs_root() / "class/infiniband" / unit.name;
    std::error_code absent;
    for (const fs::directory_entry& port : fs::directory_iterator(device / "ports", absent))
      add_files(port.path() / "counters", "", figures.counters);
    // hfi1 shows the same driver statistics under each unit.
    if (figures.driver.empty()) add_files(device / "hw_counters", "DRIVER_", figures.driver);
  }
  if (figures.driver.empty()) add_ipathfs(figures.driver);
  return figures;
}

Done growth(const Done& before, const Done& after) {
  return {difference(before.counters, after.counters), difference(before.driver, after.driver)};
}

}  // namespace berth::launch
