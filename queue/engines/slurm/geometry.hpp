#pragma once

#include <string>
#include <vector>

#include "maui_policy/resolved_request.hpp"

namespace berth::slurm {

// A request's shape under the site's policy, in sbatch's terms.
struct Geometry {
  std::int64_t fewest_hosts = 1;
  std::int64_t most_hosts = 1;
  // On each host or, if that is absent, in all.
  std::optional<Slots> tasks_per_host;
  Slots tasks;
  // The size of the blocks that the job's slots come in.
  Slots block{1};
  std::vector<NodeIndex> required;
  std::vector<NodeIndex> excluded;
  // On each host.
  Contexts contexts;
  // One of the hosts that it may get. They all have the same MPI.
  NodeIndex example = 0;
};

// Each node's load is what Slurm has in use now. Throws a PbsError if the request could never run, and an
// Error if Slurm cannot be asked for it.
Geometry geometry_of(const Request& request, const Cluster& cluster, const SitePolicy& site);

// What the job uses of the slots that Slurm gave it on each host: its own number, in whole blocks where it
// can.
std::vector<Slots> used_slots(std::vector<Slots> given, const Request& request);

}  // namespace berth::slurm
