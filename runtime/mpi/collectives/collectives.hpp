#pragma once

#include <vector>

#include "runtime/mpi/collectives/schedule/blocks.hpp"
#include "runtime/mpi/collectives/schedule/schedule.hpp"
#include "runtime/support/memcheck.hpp"

// collectives/ has the collective operations, blocking and nonblocking. One call takes this path:
//  1. The entry point makes a Schedule, or for a nonblocking call a NonblockingSchedule (schedule/).
//  2. data_movement.cpp or reductions.cpp checks the buffers, and deals with MPI_IN_PLACE.
//  3. On an intracommunicator, the table in selection.cpp chooses an algorithm. It is either made of messages
//     (by_messages/), or works in shared memory (shm/), or is composed of other collectives
//     (compositions.cpp). An intercommunicator has one algorithm for each collective (intercomm.cpp).
//  4. The entry point waits for the schedule, or hands it to the progress engine.
//
// These always hold:
//  - All ranks choose the same algorithm, because the choice depends only on what they all know.
//  - The order in which operands are combined does not depend on timing. So every rank gets the same bits,
//    on every run.
//  - No algorithm counts on a send being buffered.
namespace berth::runtime::mpi {

// In an allgather, the blocks follow `first` in memory. `own` may be this rank's block among them.
namespace intra {
void barrier(const Comm& comm, Schedule& schedule);
void bcast(const Data& data, int root, const Comm& comm, Schedule& schedule);
// The arguments are as in by_messages/algorithms.hpp. In the first two, the blocks are all of one size.
void gather(const Data& own, const Blocks& blocks, int root, const Comm& comm, Schedule& schedule);
void scatter(const Blocks& blocks, const Data& own, int root, const Comm& comm, Schedule& schedule);
void gatherv(const Data& own, const Blocks& blocks, int root, const Comm& comm, Schedule& schedule);
void scatterv(const Blocks& blocks, const Data& own, int root, const Comm& comm, Schedule& schedule);
void allgather(const Data& own, const Data& first, const Comm& comm, Schedule& schedule);
void allgatherv(const Data& own, const Blocks& blocks, const Comm& comm, Schedule& schedule);
// Each buffer is given by its first block. With MPI_IN_PLACE, both arguments are the same object.
void alltoall(const Data& outgoing, const Data& incoming, const Comm& comm, Schedule& schedule);
void alltoallv(const Blocks& outgoing, const Blocks& incoming, const Comm& comm, Schedule& schedule);
void reduce(const Reduction& reduction, const Comm& comm, Schedule& schedule);
void allreduce(const Reduction& reduction, const Comm& comm, Schedule& schedule);
// `parts` is the input. It has a part for each rank, and they follow each other in memory.
void reduce_scatter(const Blocks& parts, const Data& result, bool in_place, const Comm& comm,
                    Schedule& schedule);
// Each rank's data becomes the combination of all ranks' data up to its own.
void scan(const Data& data, const Comm& comm, Schedule& schedule);
}  // namespace intra

namespace inter {
void barrier(const Comm& comm, Schedule& schedule);
void bcast(const Data& data, int root, const Comm& comm, Schedule& schedule);
void allgather(const Data& own, const Data& first, const Comm& comm, Schedule& schedule);
// This is the part of the group that does not have the root.
void reduce(const Data& input, int root, const Comm& comm, Schedule& schedule);
void allreduce(const Data& input, const Data& result, const Comm& comm, Schedule& schedule);
// `parts` is the input. It has a part for each rank of the local group, and they follow each other in memory.
void reduce_scatter(const Blocks& parts, const Data& result, const Comm& comm, Schedule& schedule);
}  // namespace inter

// The rest are blocking collectives for the library's own use. They send values as plain bytes.

template <class Value>
Data bytes_of(const Value& value) {
  return raw_data(&value, sizeof value);
}

template <class Value>
Data bytes_in(const std::vector<Value>& values) {
  return raw_data(values.data(), values.size() * sizeof(Value));
}

void barrier(Comm& comm);
void alltoallv(const Blocks& outgoing, const Blocks& incoming, Comm& comm);

// Returns the root's value.
template <class Value>
Value bcast_value(Value value, int root, Comm& comm) {
  Schedule schedule(comm);
  intra::bcast(bytes_of(value), root, comm, schedule);
  schedule.finish();
  return value;
}

// Returns the value of each rank. In an intercommunicator, those are the ranks of the local group.
template <class Value>
std::vector<Value> allgather_values(const Value& own, Comm& comm) {
  std::vector<Value> all(comm.own_side().peers.size(), own);
  for (Value& each : all) clear_padding(each);
  Schedule schedule(comm);
  const Data first = bytes_of(all.front());
  intra::allgather(first.block(comm.rank), first, comm.own_side(), schedule);
  schedule.finish();
  return all;
}

// Returns the value of each rank of an intercommunicator's remote group.
template <class Value>
std::vector<Value> allgather_remote_values(const Value& own, Comm& comm) {
  std::vector<Value> all(comm.peers.size());
  Schedule schedule(comm);
  inter::allgather(bytes_of(own), bytes_of(all.front()), comm, schedule);
  schedule.finish();
  return all;
}

}  // namespace berth::runtime::mpi
