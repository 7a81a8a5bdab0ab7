#pragma once

#include <map>
#include <set>
#include <vector>

#include "nodeagent/adapter.hpp"
#include "nodeagent/gpu.hpp"
#include "resources/amounts.hpp"

namespace berth {

// The hardware from which a grant is chosen. probe.hpp reads it, and an engine may narrow it for one job.
struct Machine {
  // The cores that the job may get.
  std::vector<CoreId> cores;
  std::vector<Unit> units;
  // How many more cores the node has, outside the engine's cpuset. Other jobs can run there, so the context
  // rule keeps contexts for them.
  Slots other_cores;
  // Each core's hardware threads. This is empty if the cores are not real, as on a virtual node, or if the
  // job is not to be bound to them.
  std::map<CoreId, std::set<int>> threads;
  // The GPUs that berth grants. Torque and Slurm grant their own, so under them this is empty.
  std::vector<Gpu> gpus;
};

}  // namespace berth
