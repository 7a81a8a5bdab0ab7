#pragma once

#include <vector>

#include "runtime/mpi/core/comm.hpp"

namespace berth::runtime::mpi {

// A communicator that spans machines, split into two levels for hierarchical collectives. Both levels use
// the communicator's own context ids, so making them takes no messages.
struct Hierarchy {
  // Where a rank is: the rank of its leader in `leaders`, and its own rank on its machine.
  struct Location {
    int machine;
    int local_rank;
  };

  // The communicator's ranks on this machine. The first is their leader.
  Comm machine;
  // The leader of each machine. Only a leader may communicate on it.
  Comm leaders;
  // The index is the rank in the whole communicator.
  std::vector<Location> locations;
  // For each machine, its ranks in the whole communicator.
  std::vector<std::vector<int>> ranks_by_machine;
  std::size_t most_ranks_on_a_machine = 0;
  // Whether each machine's ranks are consecutive.
  bool in_rank_order = true;
  // Whether it has processes of several jobs. Each of those then counts as a machine.
  bool mixes_jobs = false;

  bool is_leader() const { return machine.rank == 0; }
  bool is_on_this_machine(int rank) const { return location_of(rank).machine == leaders.rank; }
  const std::vector<int>& ranks_here() const {
    return ranks_by_machine[static_cast<std::size_t>(leaders.rank)];
  }
  Location location_of(int rank) const { return locations[static_cast<std::size_t>(rank)]; }
};

bool spans_machines(const Comm& comm);
// Whether all its ranks are on one machine, which has more ranks than CPUs. They all get the same answer.
bool is_oversubscribed(const Comm& comm);

// Returns null if two levels would gain nothing: all ranks are on one machine, or each is on its own.
const Hierarchy* hierarchy_of(const Comm& comm);

}  // namespace berth::runtime::mpi
