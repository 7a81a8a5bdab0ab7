#include "queue/cluster_dashboard.hpp"

#include <algorithm>
#include <utility>

#include "maui_policy/resource_list.hpp"

namespace berth {
namespace {

DashboardJob dashboard_job(const Job& job) {
  DashboardJob shown{.id = job.id,
                     .name = display_name(job),
                     .running = std::ranges::count(active_states, job.state) > 0,
                     .slots = parse_resource_list(job.resources).slots(),
                     .suspended = job.state == JobState::suspended,
                     .owner = job.owner};
  if (!shown.running) std::tie(shown.rule, shown.reason) = std::tie(job.binding_rule, job.comment);
  for (const ExecHost& host : job.hosts) shown.contexts += host.contexts;
  return shown;
}

// A core's number is its place. A queue that has only some of a machine's cores also has higher numbers, and
// those take the places that are left.
Holders core_holders(const NodeStatus& node) {
  Holders holders(static_cast<std::size_t>(node.cores.count));
  std::vector<std::string> unplaced;
  for (const NodeJob& job : node.jobs) {
    for (const int core : job.cores) {
      const auto place = static_cast<std::size_t>(core);
      (place < holders.size() && holders[place].empty() ? holders[place] : unplaced.emplace_back()) = job.id;
    }
  }
  auto next = unplaced.begin();
  for (std::string& holder : holders) {
    if (holder.empty() && next != unplaced.end()) holder = *next++;
  }
  holders.insert(holders.end(), next, unplaced.end());
  return holders;
}

}  // namespace

std::vector<Job> active_jobs(Engine& engine) {
  return engine.jobs({.members = true, .states = {active_states.begin(), active_states.end()}});
}

std::vector<DashboardNode> dashboard_nodes(const std::vector<NodeStatus>& nodes,
                                           const std::vector<Job>& active) {
  std::map<std::string, Holders> contexts_on;
  for (const Job& job : active) {
    for (const ExecHost& host : job.hosts) {
      Holders& holders = contexts_on[host.name];
      holders.insert(holders.end(), static_cast<std::size_t>(host.contexts.count), job.id);
    }
  }
  std::vector<DashboardNode> all;
  for (const NodeStatus& node : nodes) {
    DashboardNode& shown = all.emplace_back(
        DashboardNode{node.name, node.mark.offline || node.down, core_holders(node), {}, node.mark.note});
    if (node.contexts == Contexts{}) continue;
    Holders& contexts = contexts_on[node.name];
    contexts.resize(std::max(contexts.size(), static_cast<std::size_t>(node.contexts.count)));
    shown.units.push_back({"", node.usable_contexts > Contexts{}, contexts,
                           std::max(Contexts{}, Contexts{count_free(contexts)} - node.free_contexts)});
  }
  return all;
}

std::optional<JobKey> add_waiting_jobs(Dashboard& dashboard, Engine& engine, std::optional<std::size_t> most,
                                       JobKey after) {
  const std::size_t before = dashboard.jobs.size();
  std::optional<JobKey> last;
  engine.for_each_job({.members = true,
                       .reasons = true,
                       .states = {waiting_states.begin(), waiting_states.end()},
                       .after = after,
                       .limit = most},
                      [&](const Job& job) {
                        dashboard.jobs.push_back(dashboard_job(job));
                        last = job.key;
                      });
  return dashboard.jobs.size() - before == most ? last : std::nullopt;
}

Dashboard cluster_dashboard(Engine& engine, std::optional<std::size_t> most_waiting) {
  engine.reuse_listing();
  const std::vector<Job> active = active_jobs(engine);
  Dashboard dashboard{"The cluster at " + host_name(), dashboard_nodes(engine.nodes(), active)};
  for (const Job& job : active) dashboard.jobs.push_back(dashboard_job(job));
  for (const JobCount& each : engine.job_counts(CountBy::rule)) {
    if (std::ranges::count(waiting_states, each.state) > 0)
      dashboard.waiting_by_rule[each.rule] += each.count;
  }
  if (most_waiting != 0U) add_waiting_jobs(dashboard, engine, most_waiting, 0);
  return dashboard;
}

}  // namespace berth
