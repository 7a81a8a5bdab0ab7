#pragma once

#include <optional>
#include <vector>

#include "nodeagent/status/dashboard.hpp"
#include "queue/engine.hpp"

namespace berth {

// What `berth top`, /metrics and /v1/cluster show of the engine, which is of no use for later listings. The
// result counts all waiting jobs, and lists the first `most_waiting`.
Dashboard cluster_dashboard(Engine& engine, std::optional<std::size_t> most_waiting);

// Lists up to `most` waiting jobs whose keys follow `after`. If that many are found, it returns the last key.
std::optional<JobKey> add_waiting_jobs(Dashboard& dashboard, Engine& engine, std::optional<std::size_t> most,
                                       JobKey after);

// The running and suspended jobs, with arrays as their members.
std::vector<Job> active_jobs(Engine& engine);

// Says which job has each core and context. All of a node's adapters appear as one.
std::vector<DashboardNode> dashboard_nodes(const std::vector<NodeStatus>& nodes,
                                           const std::vector<Job>& active);

}  // namespace berth
