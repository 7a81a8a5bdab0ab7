#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/json.hpp"
#include "base/text.hpp"
#include "cli/common/command_line.hpp"
#include "cli/common/commands.hpp"
#include "cli/common/maui_text.hpp"
#include "cli/maui/node_views.hpp"
#include "queue/engines/open_engine.hpp"

namespace berth::cli {
namespace {

Json priority_json(const JobPriority& job) {
  return {{"id", short_id(job.job)},
          {"priority", job.priority},
          {"credential", job.parts.credential},
          {"fair_share", job.parts.fair_share},
          {"service", job.parts.service},
          {"resource", job.parts.resource},
          {"added", job.added_priority},
          {"system_priority", job.system_priority > 0 ? Json(job.system_priority) : Json()}};
}

void diagnose_priorities(const PriorityReport& priorities, bool as_json) {
  if (priorities.is_cut_short)
    report("diagnose", fmt::format("only the first {} jobs are listed.", priorities.jobs.size()));
  if (as_json) return print_json(json_list(priorities.jobs, priority_json));
  fmt::print("diagnosing job priority information (partition: ALL)\n\n");
  fmt::print("{:18} {:>12}  {:>10} {:>10} {:>10} {:>10} {:>10}\n", "Job", "PRIORITY*", "Cred", "FS", "Serv",
             "Res", "Added");
  const PriorityParts& weights = priorities.weights;
  fmt::print("{:>18} {:>12}  {:>10} {:>10} {:>10} {:>10}\n\n", "Weights", "--------", weights.credential,
             weights.fair_share, weights.service, weights.resource);
  for (const JobPriority& job : priorities.jobs) {
    fmt::print("{:18} {:>12.0f}{} {:>10.1f} {:>10.1f} {:>10.1f} {:>10.1f} {:>10}\n", short_id(job.job),
               job.priority, job.system_priority > 0 ? '*' : ' ', job.parts.credential, job.parts.fair_share,
               job.parts.service, job.parts.resource, job.added_priority);
  }
  fmt::print("\n* indicates system prio set on job\n");
}

// "25.00", or with "+" for a floor and "-" for a ceiling.
std::string target_text(const std::optional<ShareTarget>& target) {
  if (!target) return "-";
  return fmt::format("{:.2f}{}", target->percent,
                     target->kind == ShareTarget::Kind::floor     ? "+"
                     : target->kind == ShareTarget::Kind::ceiling ? "-"
                                                                  : "");
}

Json share_json(const CredentialShare& share) {
  constexpr auto kinds = std::to_array<const char*>({"target", "floor", "ceiling"});
  return {
      {"kind", lower_case(credential_names[share.kind])},
      {"name", share.name},
      {"percent", share.percent},
      {"target", share.target ? Json(share.target->percent) : Json()},
      {"target_kind", share.target ? Json(kinds.at(static_cast<std::size_t>(share.target->kind))) : Json()},
      {"usage_s", share.usage}};
}

void diagnose_fair_share(const FairShareReport& shares, bool as_json) {
  if (as_json) return print_json(json_list(shares.credentials, share_json));
  const FairSharePolicy& policy = shares.policy;
  if (policy.metric == FairSharePolicy::Metric::none)
    return fmt::print("Fair share is off, because FSPOLICY is not set.\n");
  fmt::print(
      "FairShare Information\n\nDepth: {} intervals   Interval Length: {}   Decay Rate: {:.2f}\n\nFS Policy: "
      "{}\n\n",
      policy.depth, maui_duration(policy.interval), policy.decay,
      policy.metric == FairSharePolicy::Metric::procs ? "DEDICATEDPS" : "DEDICATEDPES");
  const auto print_row = [&](std::string_view name, std::string_view percent, std::string_view target,
                             const auto& cell) {
    fmt::print("{:16} {:>7} {:>7}", name, percent, target);
    for (std::size_t age = 0; age < shares.total_usage.size(); ++age) fmt::print(" {:>8}", cell(age));
    fmt::print("\n");
  };
  print_row("FSInterval", "%", "Target", [](std::size_t age) { return age; });
  print_row("FSWeight", "", "",
            [&](std::size_t age) { return fmt::format("{:.4f}", std::pow(policy.decay, age)); });
  print_row("TotalUsage (h)", "100.00", "",
            [&](std::size_t age) { return fmt::format("{:.1f}", shares.total_usage[age] / 3600); });
  std::optional<Credential> kind;
  for (const CredentialShare& share : shares.credentials) {
    if (std::exchange(kind, share.kind) != share.kind)
      fmt::print("\n{}\n-------------\n", credential_names[share.kind]);
    print_row(printable(share.name), fmt::format("{:.2f}", share.percent), target_text(share.target),
              [&](std::size_t age) {
                const double total = shares.total_usage[age];
                return total > 0 ? fmt::format("{:.2f}", 100 * share.usage.at(age) / total) : "-";
              });
  }
}

void diagnose_nodes(const std::vector<NodeStatus>& nodes, bool as_json) {
  if (as_json) return print_json(json_list(nodes, node_diagnosis_json));
  constexpr const char* columns = "{:16} {:>8} {:>9} {:>15} {:>7} {:>6} {:>10}  {}\n";
  fmt::print("diagnosing node table\n");
  fmt::print(columns, "Name", "State", "Procs", "Memory", "GPUs", "Load", "Partition", "Features");
  fmt::print("\n");
  for (const NodeStatus& node : nodes) {
    const auto free_of = [&](std::string_view resource, std::int64_t all, int shift) {
      return all == 0
                 ? "-"
                 : fmt::format("{}:{}", (all - node.consumables_in_use[resource]) >> shift, all >> shift);
    };
    fmt::print(columns, node.name, maui_node_state(node), fmt::format("{}:{}", node.free, node.cores),
               free_of(resource::memory, node.memory.value_or(Bytes{}).count, 20),
               free_of(resource::gpus, node.consumables[resource::gpus], 0),
               node.load_average ? fmt::format("{:.2f}", *node.load_average) : "-", partition_of(node),
               fmt::to_string(fmt::join(node.properties, ",")));
    for (const std::string& warning : node_warnings(node)) fmt::print("WARNING:  {}\n", warning);
  }
  fmt::print("\nTotal Nodes: {}. Each pair is what is free and what there is, with memory in MiB.\n",
             nodes.size());
}

}  // namespace

int diagnose(const Arguments& arguments) {
  const CommandLine line =
      parse({.synopsis = "diagnose -p|-f|-n",
             .summary = "Show the priorities, fair share or nodes by which the scheduler decides.",
             .example = "diagnose -f",
             .options = {{"priority,p", nullptr, "the parts of each waiting job's priority"},
                         {"fairshare,f", nullptr,
                          "the target and the past usage of each user, group, account, queue and QOS"},
                         {"nodes,n", nullptr, "a row for each node"},
                         json_option}},
            arguments);
  const bool as_json = line.has("json");
  if (line.options.size() != (as_json ? 2 : 1)) throw Error("give one of -p, -f and -n.");
  const auto engine = open_scheduling_engine("diagnose", "Use sprio, sshare or sinfo.");
  if (line.has("priority")) diagnose_priorities(engine->priorities(), as_json);
  if (line.has("fairshare")) diagnose_fair_share(engine->fair_share(), as_json);
  if (line.has("nodes")) diagnose_nodes(engine->nodes(), as_json);
  return 0;
}

}  // namespace berth::cli
