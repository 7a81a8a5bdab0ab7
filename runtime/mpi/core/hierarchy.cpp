#include "runtime/mpi/core/hierarchy.hpp"

#include <unordered_map>

#include "runtime/mpi/core/world.hpp"

namespace berth::mpi {
namespace {

Tiers arrange(const Comm& comm) {
  const Comm empty{.context = comm.context, .handle = comm.handle};
  Tiers tiers{empty, empty};
  const auto leader_of = [](ProcessId process) {
    return world().machines.leader_of[static_cast<std::size_t>(process)];
  };
  std::unordered_map<ProcessId, Tiers::Place> next_place;
  for (int rank = 0; rank < comm.size(); ++rank) {
    const ProcessId process = comm.peer(rank).process;
    Tiers::Place& place =
        next_place.try_emplace(leader_of(process), Tiers::Place{tiers.leaders.size(), 0}).first->second;
    if (place.local == 0) {
      tiers.leaders.peers.push_back(comm.peer(rank));
      tiers.first_ranks.push_back(rank);
    }
    if (place.machine != tiers.leaders.size() - 1) tiers.in_rank_order = false;
    if (leader_of(process) == leader_of(world().self())) tiers.node.peers.push_back(comm.peer(rank));
    tiers.places.push_back(place);
    ++place.local;
  }
  tiers.node.rank = tiers.place_of(comm.rank).local;
  tiers.leaders.rank = tiers.place_of(comm.rank).machine;
  return tiers;
}

[[gnu::noinline]] const Tiers& arrangement_of(const Comm& comm) {
  if (!comm.tiers) comm.tiers = std::make_shared<const Tiers>(arrange(comm));
  return *comm.tiers;
}

}  // namespace

bool spans_machines(const Comm& comm) {
  return world().network != nullptr && arrangement_of(comm).leaders.size() > 1;
}

const Tiers* tiers_of(const Comm& comm) {
  return spans_machines(comm) && comm.tiers->leaders.size() < comm.size() ? comm.tiers.get() : nullptr;
}

}  // namespace berth::mpi
