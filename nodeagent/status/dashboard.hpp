#pragma once

#include <map>
#include <string>
#include <vector>

#include "nodeagent/agent.hpp"

// Shows who holds what on a node or a cluster. node_dashboard() here, or queue/cluster_dashboard.hpp, takes a
// snapshot, and views.hpp renders it for the status pages and `berth top`. Neither changes any grant.
namespace berth {

// A job's id for each core or context. Empty for one that is free.
using Holders = std::vector<std::string>;

struct DashboardUnit {
  std::string name;
  bool active = true;
  Holders contexts;
  // How many of the contexts that no job holds are open in other processes.
  Contexts held_outside;
};

struct DashboardNode {
  std::string name;
  bool offline = false;
  Holders cores;
  std::vector<DashboardUnit> units;
  // The administrator's note, which usually says why the node is offline.
  std::string note;
};

struct DashboardJob {
  std::string id;
  std::string name;
  bool running = true;
  Slots slots;
  Contexts contexts;
  // For a waiting job: the rule that keeps it waiting, and the explanation for its user.
  std::string rule;
  std::string reason;
  // A suspended job also counts as running, because it has started and has not ended.
  bool suspended = false;
  std::string owner;
};

struct Dashboard {
  std::string title;
  std::vector<DashboardNode> nodes;
  // This has every running job, but may lack some or all of the waiting ones.
  std::vector<DashboardJob> jobs;
  // This counts every waiting job.
  std::map<std::string, std::int64_t> waiting_by_rule;
  // The reasons why /healthz fails. There are none if all is well.
  std::vector<std::string> faults;
};

std::int64_t count_waiting(const Dashboard& dashboard);
std::int64_t count_free(const Holders& holders);
Contexts free_contexts(const DashboardUnit& unit);

Dashboard node_dashboard(const std::string& node, const Agent& agent, const Machine& machine);

}  // namespace berth
