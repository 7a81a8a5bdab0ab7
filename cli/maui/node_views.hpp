#pragma once

// What checknode and `diagnose -n` show of a node.

#include <string>

#include "base/message.hpp"
#include "queue/engine.hpp"

namespace berth::cli {

// "Idle", "Running", "Busy", "Draining", "Drained" or "Down", as Maui has them.
std::string_view maui_node_state(const NodeStatus& node);
std::string partition_of(const NodeStatus& node);
// What keeps jobs from a node's free slots, as sentences. There are none for a healthy node.
std::vector<std::string> node_warnings(const NodeStatus& node);
Json node_diagnosis_json(const NodeStatus& node);

}  // namespace berth::cli
