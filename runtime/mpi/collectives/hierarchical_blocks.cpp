#include <algorithm>
#include <vector>

#include "runtime/mpi/collectives/by_messages/algorithms.hpp"
#include "runtime/mpi/collectives/compositions.hpp"
#include "runtime/mpi/core/hierarchy.hpp"

// The hierarchical forms of the collectives in which each rank has a block of its own. A machine's leader
// collects its ranks' blocks, and so one message between two machines takes the place of many. The blocks
// travel packed, in the order of the machines, so the ranks may be spread over them in any way.
//
// Limits: except in the allgatherv, blocks of one size.
// Cost:   with m machines of k ranks, the root of a gather or scatter has m + k messages. In an all-to-all a
//         leader has m messages each way, and takes 2 k p n bytes of memory.
namespace berth::runtime::mpi::composed {
namespace {

// Packed blocks of one size, side by side in a temporary buffer.
class PackedBlocks {
 public:
  PackedBlocks(std::size_t count, std::size_t block_size, Schedule& schedule)
      : block_size_(block_size), all_(schedule.scratch(count * block_size, datatype_of(MPI_BYTE))) {}

  const Data& all() const { return all_; }
  Data run(std::size_t first, std::size_t count = 1) const {
    return all_.slice(static_cast<MPI_Aint>(first * block_size_), count * block_size_);
  }
  // Cuts the buffer into that many runs, each of `length` blocks.
  Blocks runs(std::size_t count, std::size_t length = 1) const { return blocks_of(run(0, length), count); }

 private:
  std::size_t block_size_;
  Data all_;
};

// Returns the size of a block, which the root may know only from its list.
std::size_t block_size_in(const Data& own, const Blocks& blocks) {
  return blocks.empty() ? own.size() : blocks.front().size();
}

// The root calls this. It calls `visit(ranks)` for each other machine, whose leader is the first of the
// ranks.
template <class Visit>
void for_other_machines(const Hierarchy& hierarchy, Visit visit) {
  for (const std::vector<int>& ranks : hierarchy.ranks_by_machine) {
    if (!hierarchy.is_on_this_machine(ranks.front())) visit(ranks);
  }
}

}  // namespace

void gather_hierarchical(const Data& own, const Blocks& blocks, int root, const Comm& comm,
                         Schedule& schedule) {
  const Hierarchy& hierarchy = *hierarchy_of(comm);
  const std::size_t size = block_size_in(own, blocks);
  if (!hierarchy.is_on_this_machine(root)) {
    const std::size_t count = hierarchy.is_leader() ? hierarchy.machine.peers.size() : 0;
    const PackedBlocks collected(count, size, schedule);
    by_messages::gather_linear(own, collected.runs(count), 0, hierarchy.machine, schedule);
    if (hierarchy.is_leader()) schedule.send(collected.all(), root, comm);
    return schedule.wait();
  }
  std::vector<PackedBlocks> received;
  Blocks here;
  if (comm.rank == root) {
    for_other_machines(hierarchy, [&](const std::vector<int>& ranks) {
      schedule.receive(received.emplace_back(ranks.size(), size, schedule).all(), ranks.front(), comm);
    });
    for (const int rank : hierarchy.ranks_here()) here.push_back(block_of(blocks, rank));
  }
  by_messages::gather_linear(own, here, hierarchy.location_of(root).local_rank, hierarchy.machine, schedule);
  if (comm.rank != root) return;
  auto packed = received.begin();
  for_other_machines(hierarchy, [&](const std::vector<int>& ranks) {
    for (std::size_t index = 0; index < ranks.size(); ++index)
      schedule.copy(packed->run(index), block_of(blocks, ranks[index]));
    ++packed;
  });
}

void scatter_hierarchical(const Blocks& blocks, const Data& own, int root, const Comm& comm,
                          Schedule& schedule) {
  const Hierarchy& hierarchy = *hierarchy_of(comm);
  const std::size_t size = block_size_in(own, blocks);
  if (!hierarchy.is_on_this_machine(root)) {
    const std::size_t count = hierarchy.is_leader() ? hierarchy.machine.peers.size() : 0;
    const PackedBlocks received(count, size, schedule);
    if (hierarchy.is_leader()) schedule.receive(received.all(), root, comm);
    schedule.wait();
    return by_messages::scatter_linear(received.runs(count), own, 0, hierarchy.machine, schedule);
  }
  Blocks here;
  if (comm.rank == root) {
    for_other_machines(hierarchy, [&](const std::vector<int>& ranks) {
      const PackedBlocks packed(ranks.size(), size, schedule);
      for (std::size_t index = 0; index < ranks.size(); ++index)
        schedule.copy(block_of(blocks, ranks[index]), packed.run(index));
      schedule.send(packed.all(), ranks.front(), comm);
    });
    for (const int rank : hierarchy.ranks_here()) here.push_back(block_of(blocks, rank));
  }
  by_messages::scatter_linear(here, own, hierarchy.location_of(root).local_rank, hierarchy.machine, schedule);
}

void allgatherv_hierarchical(const Data& own, const Blocks& blocks, const Comm& comm, Schedule& schedule) {
  const Hierarchy& hierarchy = *hierarchy_of(comm);
  std::size_t total = 0;
  for (const Data& block : blocks) total += block.size();
  const PackedBlocks bytes(total, 1, schedule);
  Blocks by_rank(blocks.size());
  Blocks by_machine;
  std::size_t end = 0;
  for (const std::vector<int>& ranks : hierarchy.ranks_by_machine) {
    const std::size_t start = end;
    for (const int rank : ranks) {
      by_rank[static_cast<std::size_t>(rank)] = bytes.run(end, block_of(blocks, rank).size());
      end += block_of(blocks, rank).size();
    }
    by_machine.push_back(bytes.run(start, end - start));
  }
  Blocks here;
  for (const int rank : hierarchy.ranks_here()) here.push_back(block_of(by_rank, rank));
  by_messages::gather_linear(own, here, 0, hierarchy.machine, schedule);
  if (hierarchy.is_leader())
    intra::allgatherv(block_of(by_machine, hierarchy.leaders.rank), by_machine, hierarchy.leaders, schedule);
  intra::bcast(bytes.all(), 0, hierarchy.machine, schedule);
  for (int rank = 0; rank < comm.size(); ++rank)
    schedule.copy(block_of(by_rank, rank), block_of(blocks, rank));
}

// If each machine's ranks are consecutive, the blocks are already in the machines' order.
void allgather_hierarchical(const Data& own, const Data& first, const Comm& comm, Schedule& schedule) {
  const Hierarchy& hierarchy = *hierarchy_of(comm);
  if (!hierarchy.in_rank_order)
    return allgatherv_hierarchical(own, blocks_of(first, comm.peers.size()), comm, schedule);
  Blocks by_machine;
  for (const std::vector<int>& ranks : hierarchy.ranks_by_machine)
    by_machine.push_back(first.block(ranks.front()).slice(0, first.count * ranks.size()));
  const Blocks here = blocks_of(first.block(hierarchy.ranks_here().front()), hierarchy.machine.peers.size());
  by_messages::gather_linear(own, here, 0, hierarchy.machine, schedule);
  if (hierarchy.is_leader())
    intra::allgatherv(block_of(by_machine, hierarchy.leaders.rank), by_machine, hierarchy.leaders, schedule);
  intra::bcast(all_blocks(first, comm), 0, hierarchy.machine, schedule);
}

// A row is one rank's blocks for all ranks, or from all ranks, in the machines' order.
void alltoall_hierarchical(const Data& outgoing, const Data& incoming, const Comm& comm, Schedule& schedule) {
  const std::size_t size = incoming.size();
  require_equal_blocks(outgoing, incoming);
  const Hierarchy& hierarchy = *hierarchy_of(comm);
  const std::size_t ranks = comm.peers.size();
  const std::size_t rows = hierarchy.is_leader() ? hierarchy.machine.peers.size() : 0;
  const PackedBlocks own_row(ranks, size, schedule);
  const auto for_ranks_in_row = [&](auto visit) {
    std::size_t place = 0;
    for (const std::vector<int>& machine : hierarchy.ranks_by_machine) {
      for (const int rank : machine) visit(rank, own_row.run(place++));
    }
  };
  for_ranks_in_row([&](int rank, const Data& place) { schedule.copy(outgoing.block(rank), place); });

  // The two buffers take turns at holding the leader's blocks.
  const PackedBlocks first(rows * ranks, size, schedule);
  const PackedBlocks second(rows * ranks, size, schedule);
  by_messages::gather_linear(own_row.all(), first.runs(rows, ranks), 0, hierarchy.machine, schedule);
  if (hierarchy.is_leader()) {
    // A message has the blocks of each of its senders in turn, for all of its receivers.
    Blocks leaving;
    Blocks arriving;
    std::size_t start = 0;
    for (const std::vector<int>& machine : hierarchy.ranks_by_machine) {
      const std::size_t count = machine.size();
      for (std::size_t row = 0; row < rows; ++row)
        schedule.copy(first.run(row * ranks + start, count), second.run(start * rows + row * count, count));
      leaving.push_back(second.run(start * rows, count * rows));
      arriving.push_back(first.run(start * rows, count * rows));
      start += count;
    }
    by_messages::alltoallv_direct(leaving, arriving, hierarchy.leaders, schedule);
    for (std::size_t sender = 0; sender < ranks; ++sender) {
      for (std::size_t row = 0; row < rows; ++row)
        schedule.copy(first.run(sender * rows + row), second.run(row * ranks + sender));
    }
  }
  by_messages::scatter_linear(second.runs(rows, ranks), own_row.all(), 0, hierarchy.machine, schedule);
  for_ranks_in_row([&](int rank, const Data& place) { schedule.copy(place, incoming.block(rank)); });
}

}  // namespace berth::runtime::mpi::composed
