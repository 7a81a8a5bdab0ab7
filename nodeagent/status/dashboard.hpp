#pragma once

#include <string>
#include <vector>

#include "nodeagent/agent.hpp"

// Who has what on a node or a cluster, as the status pages and `berth top` show it.
namespace berth {

// A job's id for each core or context. Empty for one that is free.
using Holders = std::vector<std::string>;

struct DashboardUnit {
  std::string name;
  bool active = true;
  Holders contexts;
  // Of those that no job holds.
  Contexts held_outside;
};

struct DashboardNode {
  std::string name;
  bool offline = false;
  Holders cores;
  std::vector<DashboardUnit> units;
};

struct DashboardJob {
  std::string id;
  std::string name;
  bool running = true;
  Slots slots;
  Contexts contexts;
  // For one that waits.
  std::string rule;
  std::string reason;
};

struct Dashboard {
  std::string title;
  std::vector<DashboardNode> nodes;
  std::vector<DashboardJob> jobs;
  // Whatever keeps it from being healthy.
  std::vector<std::string> faults;
};

std::int64_t count_free(const Holders& holders);
Contexts free_contexts(const DashboardUnit& unit);

Dashboard node_dashboard(const std::string& node, const Agent& agent, const Machine& machine);

}  // namespace berth
