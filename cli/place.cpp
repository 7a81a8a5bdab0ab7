#include <fmt/format.h>

#include <unordered_map>

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "cli/common/commands.hpp"
#include "cli/common/site_files.hpp"
#include "maui_policy/explain.hpp"
#include "maui_policy/resource_list.hpp"

namespace berth::cli {
namespace {

void apply_load(Cluster& cluster, const CommandLine& line) {
  std::unordered_map<std::string, Node*> named;
  for (Node& node : cluster) named[lower_case(node.name)] = &node;
  for (const auto& [option, list] : line.options) {
    if ((option != "busy" && option != "offline") || list.empty()) continue;
    for (const std::string_view item : split(list, ',')) {
      const auto [name, value] = option == "busy" ? split_assignment(item) : Assignment{trim(item)};
      Node* const node = named[lower_case(name)];
      if (node == nullptr)
        throw Error(fmt::format("--{} names {}, which is not in the nodes file.", option, quote(name)));
      if (option == "offline") {
        node->up = false;
        continue;
      }
      const auto used = parse_integer(value.value_or(""));
      if (!used || *used < 0 || *used > node->cores.count) {
        throw Error(fmt::format("--busy has {}.", quote(item)),
                    fmt::format("Give the used slots, from {0}=0 to {0}={1}.", node->name, node->cores));
      }
      node->load.slots = Slots{*used};
    }
  }
}

}  // namespace

int place(const Arguments& arguments) {
  const CommandLine line = parse(
      {.synopsis = "berth place -l RESOURCES --nodes FILE [OPTION...]",
       .summary = "Say where a request would land, and why. Exit 0 if it would run now, and 1 if it would\n"
                  "wait or could never run. No queue is needed.",
       .example = "berth place -l nodes=3:ppn=8 --nodes nodes --policy exactnode --busy n1=3",
       .options = {{"resources,l", "LIST", "the request, as for qsub"},
                   nodes_option,
                   config_option,
                   lsf_option,
                   policy_option,
                   {"busy", "NODE=N,...", "slots in use"},
                   {"offline", "NODE,...", "nodes that are down or offline"},
                   json_option}},
      arguments);
  line.required("resources");
  line.required("nodes");
  ResourceOptions resources;
  for (const auto& [option, list] : line.options) {
    const std::string notice = option == "resources" ? resources.add(list) : "";
    if (!notice.empty()) report("berth", notice);
  }
  const Request& request = resources.request();
  Site site = read_site(read_sources(line));
  report_findings(site);
  apply_load(site.cluster, line);

  const Decision decision = decide(request, site.cluster, site.policy.placement);
  const std::string mpi =
      decision.placement.empty()
          ? ""
          : mpi_type(request, site.cluster[decision.placement.front().node], site.policy.placement);
  const std::string reason =
      decision.suggestion.empty() ? decision.reason : decision.reason + " " + decision.suggestion;
  if (line.has("json")) {
    Json hosts = Json::array();
    for (const HostSlots& host : decision.placement) {
      hosts.push_back({{"name", site.cluster[host.node].name}, {"slots", host.slots}});
    }
    print_json({{"outcome", to_string(decision.outcome)},
                {"hosts", hosts},
                {"reason", reason},
                {"pjl_type", text_or_null(mpi)}});
  } else {
    fmt::print("{}: {}\n", to_string(decision.outcome), reason);
    for (const HostSlots& host : decision.placement) {
      fmt::print("  {}  {}\n", site.cluster[host.node].name, counted(host.slots.count, "slot"));
    }
    if (!mpi.empty()) fmt::print("Its MPI type is {}.\n", mpi);
  }
  return decision.outcome == Outcome::run ? 0 : 1;
}

}  // namespace berth::cli
