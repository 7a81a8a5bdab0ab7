#pragma once

#include "nodeagent/status/dashboard.hpp"
#include "queue/engine.hpp"

namespace berth {

// What `berth top` and `berth serve` show of the engine. All of a node's adapters appear as one.
Dashboard cluster_dashboard(Engine& engine);

}  // namespace berth
