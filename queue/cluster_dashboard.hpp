#pragma once

#include "nodeagent/status/dashboard.hpp"
#include "queue/engine.hpp"

namespace berth {

// A node's units appear as one.
Dashboard cluster_dashboard(Engine& engine);

}  // namespace berth
