#pragma once

#include <vector>

#include "runtime/mpi/core/comm.hpp"

namespace berth::mpi {

// A communicator that spans machines, in two tiers. Both use its contexts.
struct Tiers {
  // Its ranks on this machine. The first is their leader.
  Comm node;
  // One rank from each machine. Only a leader may use it.
  Comm leaders;
  // For each rank: the place of its machine in `leaders`, and its own place there.
  struct Place {
    int machine;
    int local;
  };
  std::vector<Place> places;
  // For each machine, its leader's rank.
  std::vector<int> first_ranks;
  // Each machine has one run of consecutive ranks.
  bool in_rank_order = true;

  bool leads() const { return node.rank == 0; }
  bool is_here(int rank) const { return place_of(rank).machine == leaders.rank; }
  Place place_of(int rank) const { return places[static_cast<std::size_t>(rank)]; }
};

bool spans_machines(const Comm& comm);

// Null if there is nothing to gain: all its ranks are on one machine, or each is on its own.
const Tiers* tiers_of(const Comm& comm);

}  // namespace berth::mpi
