#include "runtime/mpi/collectives/compositions.hpp"

#include <vector>

#include "runtime/mpi/collectives/by_messages/algorithms.hpp"
#include "runtime/mpi/core/hierarchy.hpp"

// The hierarchical, or SMP-aware, algorithms work in two levels. The ranks of each machine work with their
// leader, and only the leaders use the network.
//
// Limits: each machine's ranks must be consecutive for a scan, a reduce-scatter, and a reduction whose
//         operation does not commute.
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

void reduce_scatter_hierarchical(const Blocks& parts, const Data& result, bool /*in_place*/, const Comm& comm,
                                 Schedule& schedule) {
  const Hierarchy& hierarchy = *hierarchy_of(comm);
  const Datatype& type = *result.type;
  const auto count_of = [&](const std::vector<int>& ranks) {
    std::size_t count = 0;
    for (const int rank : ranks) count += block_of(parts, rank).count;
    return count;
  };
  // Cuts the buffer into consecutive parts, one for each item.
  const auto cut = [](const Data& whole, const auto& items, auto count_in) {
    Blocks blocks;
    MPI_Aint start = 0;
    for (const auto& item : items)
      start += static_cast<MPI_Aint>(blocks.emplace_back(whole.slice(start, count_in(item))).count);
    return blocks;
  };
  std::size_t count = 0;
  for (const Data& part : parts) count += part.count;
  const Data partial = schedule.scratch(hierarchy.is_leader() ? count : 0, type);
  const Data total = schedule.scratch(hierarchy.is_leader() ? count_of(hierarchy.ranks_here()) : 0, type);
  intra::reduce({parts.front().slice(0, count), partial, 0}, hierarchy.machine, schedule);
  if (hierarchy.is_leader()) {
    by_messages::reduce_scatter_direct(cut(partial, hierarchy.ranks_by_machine, count_of), total, false,
                                       hierarchy.leaders, schedule);
  }
  const Blocks results =
      cut(total, hierarchy.ranks_here(), [&](int rank) { return block_of(parts, rank).count; });
  by_messages::scatter_linear(results, result, 0, hierarchy.machine, schedule);
}

// After a scan on each machine, its last rank has the machine's total. A scan of those gives each machine
// the combination of all machines before it.
void scan_hierarchical(const Data& data, const Comm& comm, Schedule& schedule) {
  const Hierarchy& hierarchy = *hierarchy_of(comm);
  const Comm& machine = hierarchy.machine;
  const Comm& leaders = hierarchy.leaders;
  const Data earlier = schedule.scratch(data.count, *data.type);
  by_messages::scan_recursive_doubling(data, machine, schedule);
  if (machine.rank == machine.size() - 1) schedule.send(data, 0, machine);
  if (hierarchy.is_leader()) {
    const Data total = schedule.scratch(data.count, *data.type);
    schedule.receive(total, machine.size() - 1, machine);
    schedule.wait();
    by_messages::scan_recursive_doubling(total, leaders, schedule);
    if (leaders.rank + 1 < leaders.size()) schedule.send(total, leaders.rank + 1, leaders);
    if (leaders.rank > 0) schedule.receive(earlier, leaders.rank - 1, leaders);
  }
  schedule.wait();
  if (leaders.rank == 0) return;
  intra::bcast(earlier, 0, machine, schedule);
  schedule.combine(earlier, data);
}

// Allreduce as a k-nomial reduce to rank 0, and then a broadcast. It has no limits, and costs the sum of the
// two.
[[gnu::noinline]] void allreduce_reduce_bcast(const Reduction& reduction, const Comm& comm,
                                              Schedule& schedule) {
  by_messages::reduce_knomial_in_order({reduction.input, reduction.result, 0}, comm, schedule);
  intra::bcast(reduction.result, 0, comm, schedule);
}

}  // namespace berth::runtime::mpi::composed
