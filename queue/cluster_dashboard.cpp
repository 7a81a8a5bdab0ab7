#include "queue/cluster_dashboard.hpp"

#include "maui_policy/resource_list.hpp"

namespace berth {

Dashboard cluster_dashboard(Engine& engine) {
  Dashboard dashboard{"The cluster at " + host_name()};
  std::map<std::string, Holders> contexts_on;
  for (const Job& job : engine.jobs({.members = true, .reasons = true})) {
    if (job.ended) continue;
    DashboardJob& shown = dashboard.jobs.emplace_back(DashboardJob{
        job.id, display_name(job), job.started.has_value(), parse_resource_list(job.resources).slots()});
    if (!job.started) std::tie(shown.rule, shown.reason) = std::tie(job.binding_rule, job.comment);
    for (const ExecHost& host : job.hosts) {
      shown.contexts += host.contexts;
      Holders& holders = contexts_on[host.name];
      holders.insert(holders.end(), static_cast<std::size_t>(host.contexts.count), job.id);
    }
  }
  for (const NodeStatus& node : engine.nodes()) {
    DashboardNode& shown =
        dashboard.nodes.emplace_back(DashboardNode{node.name, node.mark.offline || node.down});
    for (const NodeJob& job : node.jobs) shown.cores.insert(shown.cores.end(), job.cores.size(), job.id);
    shown.cores.resize(std::max(shown.cores.size(), static_cast<std::size_t>(node.cores.count)));
    if (node.contexts == Contexts{}) continue;
    Holders& contexts = contexts_on[node.name];
    contexts.resize(std::max(contexts.size(), static_cast<std::size_t>(node.contexts.count)));
    shown.units.push_back({"", node.usable_contexts > Contexts{}, contexts,
                           std::max(Contexts{}, Contexts{count_free(contexts)} - node.free_contexts)});
  }
  return dashboard;
}

}  // namespace berth
