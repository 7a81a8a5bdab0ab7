#pragma once

#include <string>
#include <vector>

#include "maui_policy/available_slots.hpp"
#include "queue/engines/slurm/mixed_chunks.hpp"

namespace berth::slurm {

// The hosts and tasks that a request needs under the site's policy, in sbatch's terms.
struct Geometry {
  std::int64_t fewest_hosts = 1;
  std::int64_t most_hosts = 1;
  // If this is absent, only the total in `tasks` is fixed.
  std::optional<Slots> tasks_per_host;
  Slots tasks;
  // How many slots each of the job's chunks has.
  Slots chunk_size{1};
  std::vector<NodeIndex> required;
  std::vector<NodeIndex> excluded;
  // The contexts to ask for on each host.
  Contexts contexts;
  // The GPUs to ask for on each host.
  std::int64_t gpus = 0;
  Bytes memory_per_task;
  // One of the hosts that the job may get. All such hosts have the same MPI type.
  NodeIndex example = 0;
};

// Each node's load is what Slurm has in use now. Throws a PbsError if the request could never run, and an
// Error if Slurm cannot be asked for it.
Geometry geometry_of(const Request& request, const Cluster& cluster, const PlacementPolicy& policy);

// Slurm may give a job more slots than it asked for. This returns how many it uses on each host, so that the
// total is what it asked for. It keeps chunks whole where it can.
std::vector<Slots> used_slots(std::vector<Slots> given, const Request& request);
// The same for a request with select=, and with each host's ranks.
std::vector<HostShare> used_shares(const std::vector<Slots>& given, const Request& request);

}  // namespace berth::slurm
