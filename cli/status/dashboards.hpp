#pragma once

#include "nodeagent/probe.hpp"
#include "queue/cluster_dashboard.hpp"
#include "queue/engines/open_engine.hpp"

namespace berth::cli {

// Where berth-http finds its listening socket.
inline constexpr int http_descriptor = 3;

enum class Scope { node, cluster };

// The dashboard lists at most `most_waiting` of the waiting jobs, and counts all.
inline Dashboard read_dashboard(Scope scope, std::optional<std::size_t> most_waiting) {
  return scope == Scope::node ? node_dashboard(this_node(), Agent(berth_home(), this_node()), probe_machine())
                              : cluster_dashboard(*open_engine(), most_waiting);
}

}  // namespace berth::cli
