#pragma once

#include "nodeagent/probe.hpp"
#include "queue/cluster_dashboard.hpp"

namespace berth::cli {

// Where berth-http finds its listening socket.
inline constexpr int http_descriptor = 3;

enum class Scope { node, cluster };

inline Board read_board(Scope scope) {
  return scope == Scope::node ? node_board(this_node(), Agent(berth_home(), this_node()), probe_machine())
                              : cluster_board(*open_engine());
}

}  // namespace berth::cli
