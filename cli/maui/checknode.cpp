#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/json.hpp"
#include "base/text.hpp"
#include "cli/common/command_line.hpp"
#include "cli/common/commands.hpp"
#include "cli/common/maui_text.hpp"
#include "cli/maui/node_views.hpp"
#include "maui_policy/resource_list.hpp"
#include "queue/engines/open_engine.hpp"

namespace berth::cli {
namespace {

// Some of a node's slots, and who has them when. A time is absent if it cannot be foreseen.
struct NodeClaim {
  std::string name;
  std::string_view kind;
  Slots slots;
  std::optional<Time> start;
  std::optional<Time> end;
};

NodeStatus node_named(const std::vector<NodeStatus>& nodes, const std::string& name) {
  Cluster cluster;
  for (const NodeStatus& node : nodes) cluster.push_back({node.name});
  const auto index = NodeNames(cluster).find(name);
  if (!index) throw Error(fmt::format("there is no node {}.", quote(name)), "`diagnose -n` lists them.");
  return nodes[*index];
}

std::vector<NodeClaim> claims_on(const std::string& node, SchedulingEngine& engine) {
  std::vector<NodeClaim> claims;
  const auto add = [&](const std::vector<ExecHost>& hosts, NodeClaim claim) {
    const auto host = std::ranges::find(hosts, node, &ExecHost::name);
    if (host == hosts.end()) return;
    claim.slots = host->slots;
    claims.push_back(std::move(claim));
  };
  std::vector<Job> jobs =
      engine.jobs({.members = true, .states = {active_states.begin(), active_states.end()}});
  std::ranges::move(engine.jobs({.members = true, .reasons = true, .only_reserved = true}),
                    std::back_inserter(jobs));
  for (const Job& job : jobs) {
    const auto start = job.reservation ? job.reservation->start : job.started;
    const auto walltime = parse_resource_list(job.resources).walltime;
    const auto end =
        start && walltime ? std::optional(*start + job.time_suspended + *walltime) : std::nullopt;
    add(job.reservation ? job.reservation->hosts : job.hosts, {maui_name(job),
                                                               job.reservation ? "reserved job"
                                                               : job.suspended ? "suspended job"
                                                                               : "running job",
                                                               {},
                                                               start,
                                                               end});
  }
  for (const ReservationStatus& each : engine.reservations()) {
    add(each.hosts, {each.rules.name,
                     each.standing ? "standing reservation" : "reservation",
                     {},
                     each.window.start == Time{} ? seconds_now() : each.window.start,
                     each.window.end == forever ? std::nullopt : std::optional(each.window.end)});
  }
  return claims;
}

// "PROCS: 8  MEM: 64gb  GPUS: 2"
std::string resources_text(Slots slots, Bytes memory, const Consumables& others) {
  std::string text = fmt::format("PROCS: {}", slots);
  if (memory > Bytes{}) text += fmt::format("  MEM: {}M", memory.count >> 20);
  for (const auto& [name, amount] : others) {
    if (name != resource::memory && name != resource::ranks)
      text += fmt::format("  {}: {}", name == resource::gpus ? "GPUS" : name, amount);
  }
  return text;
}

void print_node(const NodeStatus& node, const std::vector<NodeClaim>& claims) {
  Slots dedicated;
  for (const NodeJob& job : node.jobs) dedicated += Slots{std::ssize(job.cores)};
  fmt::print("checking node {}\n\nState: {}\n", node.name, maui_node_state(node));
  fmt::print("Configured Resources: {}\n",
             resources_text(node.cores, node.memory.value_or(Bytes{}), node.consumables));
  fmt::print("Dedicated  Resources: {}\n",
             resources_text(dedicated, {node.consumables_in_use[resource::memory]}, node.consumables_in_use));
  if (node.contexts > Contexts{})
    fmt::print("Contexts:   {} free of {}\n", node.free_contexts, node.contexts);
  if (node.load_average) fmt::print("Load:       {:.2f}\n", *node.load_average);
  fmt::print("Features:   [{}]\nPartition:  {}\n\nReservations:\n",
             node.properties.empty() ? "NONE" : fmt::to_string(fmt::join(node.properties, "][")),
             partition_of(node));
  const Time now = seconds_now();
  const auto from_now = [&](std::optional<Time> time) {
    return maui_duration(time ? std::optional(*time - now) : std::nullopt);
  };
  for (const NodeClaim& claim : claims)
    fmt::print("  {} '{}'(x{})  {} -> {}\n", claim.kind, claim.name, claim.slots, from_now(claim.start),
               from_now(claim.end));
  if (claims.empty()) fmt::print("  none\n");
  for (const std::string& warning : node_warnings(node)) fmt::print("ALERT:  {}\n", warning);
}

}  // namespace

int checknode(const Arguments& arguments) {
  const CommandLine line = parse(
      {.synopsis = "checknode NODE",
       .summary = "Show a node's state and resources, and the jobs and reservations that have its slots.",
       .example = "checknode n1",
       .options = {{"verbose,v", nullptr, "accepted for Maui's sake; everything is always shown"},
                   json_option},
       .fewest_operands = 1,
       .most_operands = 1},
      arguments);
  const auto engine = open_scheduling_engine("checknode", "Use `scontrol show node`.");
  const NodeStatus node = node_named(engine->nodes(), line.operands.front());
  const std::vector<NodeClaim> claims = claims_on(node.name, *engine);
  if (!line.has("json")) {
    print_node(node, claims);
    return 0;
  }
  Json all = node_diagnosis_json(node);
  all["reservations"] = json_list(claims, [](const NodeClaim& claim) {
    return Json{{"name", claim.name},
                {"kind", claim.kind},
                {"slots", claim.slots},
                {"start", claim.start},
                {"end", claim.end}};
  });
  print_json(all);
  return 0;
}

}  // namespace berth::cli
