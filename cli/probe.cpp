#include "nodeagent/probe.hpp"

#include <fmt/format.h>

#include "base/json.hpp"
#include "base/text.hpp"
#include "cli/common/commands.hpp"

namespace berth::cli {
namespace {

std::string_view maker_of(const Gpu& gpu) { return gpu.is_amd ? "AMD" : "NVIDIA"; }

Json gpu_json(const Gpu& gpu) {
  return {{"gpu", gpu.number}, {"maker", maker_of(gpu)}, {"uuid", gpu.uuid}, {"near_cpus", gpu.near_cores}};
}

void print_gpu(const Gpu& gpu) {
  const std::string near = number_ranges({gpu.near_cores.begin(), gpu.near_cores.end()});
  fmt::print("GPU {}: {}{}{}\n", gpu.number, maker_of(gpu), gpu.uuid.empty() ? "" : " " + gpu.uuid,
             near.empty() ? "" : ", near CPUs " + near);
}

std::string_view link_of(const VerbsPort& port) { return port.is_ethernet ? "Ethernet" : "InfiniBand"; }

Json port_json(const VerbsPort& port) {
  return {{"device", port.device},
          {"port", port.number},
          {"state", port.state},
          {"link", link_of(port)},
          {"gigabits_per_second", port.gigabits_per_second}};
}

void print_port(const VerbsPort& port) {
  fmt::print("verbs device {}, port {}: {}, {}{}\n", port.device, port.number, link_of(port), port.state,
             port.gigabits_per_second > 0 ? fmt::format(", {:g} Gb/s", port.gigabits_per_second) : "");
}

}  // namespace

int probe(const Arguments& arguments) {
  const CommandLine line =
      parse({.synopsis = "berth probe [--json]",
             .summary =
                 "List this node's cores, GPUs and verbs devices, and its InfiniPath and Omni-Path adapters\n"
                 "with their contexts. BERTH_SYSFS names a tree to read in place of /sys.",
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
    print_json({{"cores", machine.cores.size()},
                {"units", units},
                {"gpus", json_list(probe_gpus(), gpu_json)},
                {"verbs", json_list(probe_verbs_ports(sysfs_root()), port_json)}});
    return 0;
  }
  fmt::print("{}\n", counted(std::ssize(machine.cores), "core"));
  for (const Gpu& gpu : probe_gpus()) print_gpu(gpu);
  for (const VerbsPort& port : probe_verbs_ports(sysfs_root())) print_port(port);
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
