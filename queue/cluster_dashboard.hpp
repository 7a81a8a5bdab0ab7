#pragma once

#include "nodeagent/status/dashboard.hpp"
#include "queue/engine.hpp"

namespace berth {

// A node's units appear as one.
Board cluster_board(Engine& engine);

}  // namespace berth
