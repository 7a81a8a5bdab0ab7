#include "runtime/mpi/collectives/collectives.hpp"

#include <algorithm>

#include "runtime/mpi/api.hpp"
#include "runtime/mpi/collectives/shm/algorithms.hpp"

// Trees, broadcasts and barriers.
namespace berth::mpi {
namespace {

// A shorter broadcast is better off as packets, which let the root run far ahead.
constexpr std::size_t least_broadcast_on_board = 4096;
// From this size, a broadcast to one rank is better off copied once by the kernel.
constexpr std::size_t least_direct_broadcast = 262144;

// Rank 0 is the last to know that all have come.
void gather_at_first(const Comm& comm, Schedule& schedule) {
  const Data nothing = raw_data(nullptr, 0);
  const Tree tree(comm, 0);
  for (const int child : tree.children) schedule.receive(nothing, child, comm);
  schedule.wait();
  schedule.send(nothing, tree.parent, comm);
  schedule.wait();
}

}  // namespace

Tree::Tree(const Comm& comm, int root) {
  const int size = comm.size();
  // Where ranks share cores, each level of a tree costs every one of them a turn. So it has one level.
  const int radix = world().crowded && !spans_machines(comm) ? std::max(size, 2) : 4;
  const int place = (comm.rank - root + size) % size;
  for (int step = 1; step < size; step *= radix) {
    if (const int offset = place % (step * radix); offset != 0) {
      parent = (place - offset + root) % size;
      return;
    }
    for (int child = place + step; child < std::min(size, place + step * radix); child += step) {
      children.push_back((child + root) % size);
    }
  }
}

void broadcast(const Data& data, int root, const Comm& comm, Schedule& schedule) {
  if (const Tiers* const tiers = tiers_of(comm)) {
    const auto [machine, local] = tiers->place_of(root);
    const bool leader_lacks_it = tiers->is_here(root) && local != 0;
    if (leader_lacks_it) broadcast(data, local, tiers->node, schedule);
    if (tiers->leads()) broadcast(data, machine, tiers->leaders, schedule);
    if (!leader_lacks_it) broadcast(data, 0, tiers->node, schedule);
    return;
  }
  const bool better_direct = comm.size() == 2 && data.size() >= least_direct_broadcast;
  if (data.size() >= least_broadcast_on_board && !better_direct && has_board(comm, schedule))
    return broadcast_on_board(data, root, comm, schedule);
  broadcast_by_messages(data, root, comm, schedule);
}

void broadcast_by_messages(const Data& data, int root, const Comm& comm, Schedule& schedule) {
  const Tree tree(comm, root);
  schedule.receive(data, tree.parent, comm);
  schedule.wait();
  // The largest subtrees first.
  std::for_each(tree.children.rbegin(), tree.children.rend(),
                [&](int child) { schedule.send(data, child, comm); });
  schedule.wait();
}

void synchronize(const Comm& comm, Schedule& schedule) {
  if (has_board(comm, schedule)) return synchronize_on_board(comm, schedule);
  const Data nothing = raw_data(nullptr, 0);
  if (const Tiers* const tiers = tiers_of(comm)) {
    gather_at_first(tiers->node, schedule);
    if (tiers->leads()) synchronize(tiers->leaders, schedule);
    broadcast(nothing, 0, tiers->node, schedule);
  } else if (comm.size() <= most_for_one_round) {
    const auto signal = [&](int /*rank*/) { return nothing; };
    exchange_with_others(signal, signal, comm, schedule);
  } else {
    gather_at_first(comm, schedule);
    broadcast(nothing, 0, comm, schedule);
  }
}

void synchronize(Comm& comm) {
  Schedule schedule(comm);
  api::barrier(comm, schedule);
  schedule.finish();
}

void api::barrier(Comm& comm, Schedule& schedule) {
  if (!comm.is_inter()) return synchronize(comm, schedule);
  const Data nothing = raw_data(nullptr, 0);
  swap_blocks(nothing, nothing, comm, schedule);
}

void api::bcast(const MaybeData& given, int root, Comm& comm, Schedule& schedule) {
  if (root == MPI_PROC_NULL) return;
  const Data data = given.checked();
  if (!comm.is_inter()) return broadcast(data, root, comm, schedule);
  if (root == MPI_ROOT) return schedule.send(data, 0, comm);
  if (comm.rank == 0) schedule.receive(data, root, comm);
  schedule.wait();
  broadcast(data, 0, *comm.local, schedule);
}

}  // namespace berth::mpi
