#include "nodeagent/probe.hpp"

#include <fmt/format.h>

#include "base/json.hpp"
#include "base/text.hpp"
#include "cli/common/commands.hpp"

namespace berth::cli {

int probe(const Arguments& arguments) {
  const CommandLine line = parse(
      {.synopsis = "berth probe [--json]",
       .summary = "List this node's cores, and its InfiniPath and Omni-Path adapters with their contexts.\n"
                  "BERTH_SYSFS names a tree to read in place of /sys.",
       .example = "berth probe --json",
       .options = {json_option}},
      arguments);
  const Machine machine = probe_machine();
  if (line.has("json")) {
    Json units = Json::array();
    for (const Unit& unit : machine.units) {
      units.push_back({{"unit", unit.number},
                       {"name", unit.name},
                       {"driver", unit.family->driver},
                       {"contexts", unit.contexts},
                       {"free_contexts", unit.free_contexts},
                       {"active", unit.active},
                       {"numa_node", unit.numa_node}});
    }
    print_json({{"cores", machine.cores.size()}, {"units", units}});
    return 0;
  }
  fmt::print("{}\n", counted(std::ssize(machine.cores), "core"));
  if (machine.units.empty()) fmt::print("no InfiniPath or Omni-Path adapter\n");
  for (const Unit& unit : machine.units) {
    fmt::print("unit {}: {} ({}), {} of {} contexts free, {}{}\n", unit.number, unit.name,
               unit.family->driver, unit.free_contexts, unit.contexts,
               unit.active ? "active" : "no active port",
               unit.numa_node < 0 ? "" : fmt::format(", NUMA node {}", unit.numa_node));
  }
  return 0;
}

}  // namespace berth::cli
