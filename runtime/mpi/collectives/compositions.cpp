#include "runtime/mpi/collectives/compositions.hpp"

#include "runtime/mpi/collectives/by_messages/algorithms.hpp"
#include "runtime/mpi/core/hierarchy.hpp"

// The hierarchical, or SMP-aware, algorithms work in two levels. The ranks of each machine work with their
// leader, and only the leaders use the network.
//
// Limits: allgather needs each machine's ranks to be consecutive. So does a reduction whose operation does
//         not commute.
// Cost:   the collective among one rank of each machine, and one or two collectives within a machine.
namespace berth::runtime::mpi::composed {

void barrier_hierarchical(const Comm& comm, Schedule& schedule) {
  const Hierarchy& hierarchy = *hierarchy_of(comm);
  by_messages::fan_in_knomial(hierarchy.machine, schedule);
  if (hierarchy.is_leader()) intra::barrier(hierarchy.leaders, schedule);
  intra::bcast(raw_data(nullptr, 0), 0, hierarchy.machine, schedule);
}

void bcast_hierarchical(const Data& data, int root, const Comm& comm, Schedule& schedule) {
  const Hierarchy& hierarchy = *hierarchy_of(comm);
  const auto [root_machine, root_local_rank] = hierarchy.location_of(root);
  // If the root is not a leader, its own machine comes first, so that the leader there has the data.
  const bool machine_is_first = hierarchy.is_on_this_machine(root) && root_local_rank != 0;
  if (machine_is_first) intra::bcast(data, root_local_rank, hierarchy.machine, schedule);
  if (hierarchy.is_leader()) intra::bcast(data, root_machine, hierarchy.leaders, schedule);
  if (!machine_is_first) intra::bcast(data, 0, hierarchy.machine, schedule);
}

void allgather_hierarchical(const Data& own, const Data& first, const Comm& comm, Schedule& schedule) {
  const Hierarchy& hierarchy = *hierarchy_of(comm);
  const std::vector<int>& leader_ranks = hierarchy.leader_ranks;
  Blocks by_machine;
  for (std::size_t machine = 0; machine < leader_ranks.size(); ++machine) {
    const int start = leader_ranks[machine];
    const int end = machine + 1 < leader_ranks.size() ? leader_ranks[machine + 1] : comm.size();
    by_machine.push_back(first.block(start).slice(0, first.count * static_cast<std::size_t>(end - start)));
  }
  const Blocks here =
      blocks_of(first.block(comm.rank - hierarchy.machine.rank), hierarchy.machine.peers.size());
  by_messages::gather_linear(own, here, 0, hierarchy.machine, schedule);
  if (hierarchy.is_leader())
    intra::allgatherv(block_of(by_machine, hierarchy.leaders.rank), by_machine, hierarchy.leaders, schedule);
  intra::bcast(all_blocks(first, comm), 0, hierarchy.machine, schedule);
}

void reduce_hierarchical(const Reduction& reduction, const Comm& comm, Schedule& schedule) {
  const Hierarchy& hierarchy = *hierarchy_of(comm);
  const Data& input = reduction.input;
  const auto [root_machine, root_local_rank] = hierarchy.location_of(*reduction.root);
  const Data partial = schedule.scratch(hierarchy.is_leader() ? input.count : 0, *input.type);
  intra::reduce({input, partial, 0}, hierarchy.machine, schedule);
  if (hierarchy.is_leader())
    by_messages::reduce_knomial_in_order({partial, partial, root_machine}, hierarchy.leaders, schedule);
  if (!hierarchy.is_on_this_machine(*reduction.root)) return;
  // The leader of the root's machine has the result. It sends that to the root, even if that is itself.
  if (hierarchy.machine.rank == root_local_rank) schedule.receive(reduction.result, 0, hierarchy.machine);
  if (hierarchy.is_leader()) schedule.send(partial, root_local_rank, hierarchy.machine);
  schedule.wait();
}

[[gnu::noinline]] void allreduce_hierarchical(const Reduction& reduction, const Comm& comm,
                                              Schedule& schedule) {
  const Hierarchy& hierarchy = *hierarchy_of(comm);
  const Data& result = reduction.result;
  intra::reduce({reduction.input, result, 0}, hierarchy.machine, schedule);
  if (hierarchy.is_leader()) intra::allreduce({result, result}, hierarchy.leaders, schedule);
  intra::bcast(result, 0, hierarchy.machine, schedule);
}

// Allreduce as a k-nomial reduce to rank 0, and then a broadcast. It has no limits, and costs the sum of the
// two.
[[gnu::noinline]] void allreduce_reduce_bcast(const Reduction& reduction, const Comm& comm,
                                              Schedule& schedule) {
  by_messages::reduce_knomial_in_order({reduction.input, reduction.result, 0}, comm, schedule);
  intra::bcast(reduction.result, 0, comm, schedule);
}

}  // namespace berth::runtime::mpi::composed
