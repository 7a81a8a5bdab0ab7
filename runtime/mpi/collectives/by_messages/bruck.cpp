#include <algorithm>

#include "runtime/mpi/collectives/by_messages/algorithms.hpp"

// The allgather and the all-to-all of Bruck, Ho, Kipnis, Upfal and Weathersby, for short blocks. Each rank
// works on a packed copy of the blocks, rotated so that its own comes first.
//
// Limits: an intracommunicator, and blocks of one size.
// Cost:   log_2(p) a + p n b for the allgather, and log_2(p) (a + p n b / 2) for the all-to-all. They take
//         p n and 2 p n bytes of memory.
namespace berth::runtime::mpi::by_messages {
namespace {

// Returns the first of that many packed blocks, each as long as `model`.
Data packed_blocks(int count, const Data& model, Schedule& schedule) {
  return schedule.scratch(static_cast<std::size_t>(count) * model.size(), datatype_of(MPI_BYTE))
      .slice(0, model.size());
}

Data run_of_blocks(const Data& first, int start, int count) {
  return first.block(start).slice(0, first.count * static_cast<std::size_t>(count));
}

}  // namespace

// Before the round with distance d, a rank has the blocks of the d ranks from itself onwards.
void allgather_bruck(const Data& own, const Data& first, const Comm& comm, Schedule& schedule) {
  const int size = comm.size();
  const Data rotated = packed_blocks(size, first, schedule);
  schedule.copy(own, rotated);
  for (int distance = 1; distance < size; distance *= 2) {
    const int count = std::min(distance, size - distance);
    schedule.send(run_of_blocks(rotated, 0, count), comm.rank_at(-distance), comm);
    schedule.receive(run_of_blocks(rotated, distance, count), comm.rank_at(distance), comm);
    schedule.wait();
  }
  const int to_end = size - comm.rank;
  schedule.copy(run_of_blocks(rotated, 0, to_end), run_of_blocks(first, comm.rank, to_end));
  schedule.copy(run_of_blocks(rotated, to_end, comm.rank), run_of_blocks(first, 0, comm.rank));
}

// The block at index i has to travel i ranks. It keeps its index, and moves in the rounds whose distance is
// a bit of i.
void alltoall_bruck(const Data& outgoing, const Data& incoming, const Comm& comm, Schedule& schedule) {
  require_equal_blocks(outgoing, incoming);
  const int size = comm.size();
  const Data rotated = packed_blocks(size, incoming, schedule);
  const Data leaving = packed_blocks(size / 2, incoming, schedule);
  const Data arriving = packed_blocks(size / 2, incoming, schedule);
  const int to_end = size - comm.rank;
  schedule.copy(run_of_blocks(outgoing, comm.rank, to_end), run_of_blocks(rotated, 0, to_end));
  schedule.copy(run_of_blocks(outgoing, 0, comm.rank), run_of_blocks(rotated, to_end, comm.rank));
  for (int distance = 1; distance < size; distance *= 2) {
    // Calls `visit(run, place)` for each run of blocks that moves, and returns the number of blocks.
    const auto for_moving_runs = [&](const Data& message, auto visit) {
      int moving = 0;
      for (int start = distance; start < size; start += 2 * distance) {
        const int count = std::min(distance, size - start);
        visit(run_of_blocks(rotated, start, count), run_of_blocks(message, moving, count));
        moving += count;
      }
      return moving;
    };
    const int moving =
        for_moving_runs(leaving, [&](const Data& run, const Data& place) { schedule.copy(run, place); });
    schedule.send(run_of_blocks(leaving, 0, moving), comm.rank_at(distance), comm);
    schedule.receive(run_of_blocks(arriving, 0, moving), comm.rank_at(-distance), comm);
    schedule.wait();
    for_moving_runs(arriving, [&](const Data& run, const Data& place) { schedule.copy(place, run); });
  }
  for (int index = 0; index < size; ++index)
    schedule.copy(rotated.block(index), incoming.block(comm.rank_at(-index)));
}

}  // namespace berth::runtime::mpi::by_messages
