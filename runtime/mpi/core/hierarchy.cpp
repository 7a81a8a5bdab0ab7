#include "runtime/mpi/core/hierarchy.hpp"

#include <algorithm>
#include <unordered_map>

#include "runtime/mpi/core/world.hpp"

namespace berth::runtime::mpi {
namespace {

Hierarchy make_hierarchy(const Comm& comm) {
  const Comm empty{.context = comm.context, .handle = comm.handle};
  Hierarchy hierarchy{empty, empty};
  // A process knows only its own job's machines, and all must agree. So where jobs are mixed, each process
  // counts as a machine.
  hierarchy.mixes_jobs = std::ranges::any_of(
      comm.peers, [](const Member& member) { return world().transports().is_in_other_job(member.process); });
  const auto leader_of = [&](ProcessId process) {
    return hierarchy.mixes_jobs ? process : world().machines.leader_of[static_cast<std::size_t>(process)];
  };
  std::unordered_map<ProcessId, Hierarchy::Location> next_location;
  for (int rank = 0; rank < comm.size(); ++rank) {
    const ProcessId process = comm.peer(rank).process;
    Hierarchy::Location& location =
        next_location.try_emplace(leader_of(process), Hierarchy::Location{hierarchy.leaders.size(), 0})
            .first->second;
    if (location.local_rank == 0) {
      hierarchy.leaders.peers.push_back(comm.peer(rank));
      hierarchy.ranks_by_machine.emplace_back();
    }
    std::vector<int>& ranks = hierarchy.ranks_by_machine[static_cast<std::size_t>(location.machine)];
    ranks.push_back(rank);
    hierarchy.most_ranks_on_a_machine = std::max(hierarchy.most_ranks_on_a_machine, ranks.size());
    if (location.machine != hierarchy.leaders.size() - 1) hierarchy.in_rank_order = false;
    if (leader_of(process) == leader_of(world().self())) hierarchy.machine.peers.push_back(comm.peer(rank));
    hierarchy.locations.push_back(location);
    ++location.local_rank;
  }
  hierarchy.machine.rank = hierarchy.location_of(comm.rank).local_rank;
  hierarchy.leaders.rank = hierarchy.location_of(comm.rank).machine;
  return hierarchy;
}

[[gnu::noinline]] const Hierarchy& cached_hierarchy(const Comm& comm) {
  if (!comm.hierarchy) comm.hierarchy = std::make_shared<const Hierarchy>(make_hierarchy(comm));
  return *comm.hierarchy;
}

}  // namespace

bool spans_machines(const Comm& comm) {
  return world().transports().has_remote() && cached_hierarchy(comm).leaders.size() > 1;
}

bool is_oversubscribed(const Comm& comm) {
  return world().transports().is_oversubscribed() && !spans_machines(comm);
}

const Hierarchy* hierarchy_of(const Comm& comm) {
  return spans_machines(comm) && comm.hierarchy->leaders.size() < comm.size() ? comm.hierarchy.get()
                                                                              : nullptr;
}

}  // namespace berth::runtime::mpi
