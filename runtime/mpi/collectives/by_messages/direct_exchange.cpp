#include <algorithm>

#include "runtime/mpi/collectives/by_messages/algorithms.hpp"

// Direct exchange, which MPICH calls "scattered" and Open MPI "linear". Each rank posts a send to every other
// rank and a receive from it, and then waits for them all. It starts with the rank after its own, so that the
// ranks do not all send to the same one at once.
//
// Limits: the barrier, the reductions and the forms that work in place need an intracommunicator. On that, a
//         rank has at most 32 sends and 32 receives in progress.
// Cost:   (p - 1) (a + n b). A reduction adds (p - 1) n g, and p n bytes of memory.
namespace berth::runtime::mpi::by_messages {
namespace {

// Sends `outgoing(rank)` to each other rank, and receives `incoming(rank)` from it. The caller must wait for
// the last messages, and can work meanwhile.
template <class Outgoing, class Incoming>
void start_exchange(Outgoing outgoing, Incoming incoming, const Comm& comm, Schedule& schedule) {
  const int size = comm.size();
  // In an intercommunicator, the rank with this rank's number is another process. And if its groups differ in
  // size, they would not agree on which messages come first.
  const int nearest = comm.is_inter() ? 0 : 1;
  const int batch = comm.is_inter() ? size : max_peers_at_once;
  for (int first = nearest; first < size; first += batch) {
    if (first > nearest) schedule.wait();
    const int end = std::min(first + batch, size);
    for (int distance = first; distance < end; ++distance)
      schedule.send(outgoing(comm.rank_at(distance)), comm.rank_at(distance), comm);
    for (int distance = first; distance < end; ++distance)
      schedule.receive(incoming(comm.rank_at(-distance)), comm.rank_at(-distance), comm);
  }
}

auto each_of(const Blocks& blocks) {
  return [&blocks](int rank) -> const Data& { return block_of(blocks, rank); };
}

auto always(const Data& data) {
  return [&data](int /*rank*/) -> const Data& { return data; };
}

// Sends `operand_for(rank)` to each rank, and combines what this rank is sent, in rank order.
template <class Operands>
void exchange_and_combine(Operands operand_for, const Data& result, bool in_place, const Comm& comm,
                          Schedule& schedule) {
  const int last = comm.size() - 1;
  const Data first_buffer =
      schedule.scratch(result.count * comm.peers.size(), *result.type).slice(0, result.count);
  // The total starts as the last rank's operand. It cannot be built in `result` if that is still being sent.
  const Data total = in_place ? first_buffer.block(last) : result;
  const auto buffer_for = [&](int rank) { return rank == last ? total : first_buffer.block(rank); };
  start_exchange(operand_for, buffer_for, comm, schedule);
  if (comm.rank == last) schedule.copy(operand_for(last), total);
  schedule.wait();
  for (int rank = last - 1; rank >= 0; --rank)
    schedule.combine(rank == comm.rank ? operand_for(rank) : buffer_for(rank), total);
  schedule.copy(total, result);
}

}  // namespace

void barrier_direct(const Comm& comm, Schedule& schedule) {
  const Data nothing = raw_data(nullptr, 0);
  start_exchange(always(nothing), always(nothing), comm, schedule);
  schedule.wait();
}

void allgather_direct(const Data& own, const Data& first, const Comm& comm, Schedule& schedule) {
  allgatherv_direct(own, blocks_of(first, comm.peers.size()), comm, schedule);
}

void allgatherv_direct(const Data& own, const Blocks& blocks, const Comm& comm, Schedule& schedule) {
  start_exchange(always(own), each_of(blocks), comm, schedule);
  if (!comm.is_inter()) schedule.copy(own, block_of(blocks, comm.rank));
  schedule.wait();
}

void alltoall_direct(const Data& outgoing, const Data& incoming, const Comm& comm, Schedule& schedule) {
  const Blocks blocks = blocks_of(incoming, comm.peers.size());
  if (&outgoing == &incoming)
    return alltoallv_direct(packed_copy_of(blocks, schedule), blocks, checked_intra(comm), schedule);
  alltoallv_direct(blocks_of(outgoing, comm.peers.size()), blocks, comm, schedule);
}

void alltoallv_direct(const Blocks& outgoing, const Blocks& incoming, const Comm& comm, Schedule& schedule) {
  start_exchange(each_of(outgoing), each_of(incoming), comm, schedule);
  if (!comm.is_inter()) schedule.copy(block_of(outgoing, comm.rank), block_of(incoming, comm.rank));
  schedule.wait();
}

Blocks packed_copy_of(const Blocks& blocks, Schedule& schedule) {
  std::size_t total = 0;
  for (const Data& block : blocks) total += block.size();
  const Data copy = schedule.scratch(total, datatype_of(MPI_BYTE));
  Blocks outgoing;
  MPI_Aint offset = 0;
  for (const Data& block : blocks) {
    schedule.copy(block, outgoing.emplace_back(copy.slice(offset, block.size())));
    offset += static_cast<MPI_Aint>(block.size());
  }
  return outgoing;
}

void reduce_scatter_direct(const Blocks& parts, const Data& result, bool in_place, const Comm& comm,
                           Schedule& schedule) {
  exchange_and_combine(each_of(parts), result, in_place, comm, schedule);
}

[[gnu::noinline]] void allreduce_direct(const Reduction& reduction, const Comm& comm, Schedule& schedule) {
  exchange_and_combine(always(reduction.input), reduction.result, reduction.is_in_place(), comm, schedule);
}

}  // namespace berth::runtime::mpi::by_messages
