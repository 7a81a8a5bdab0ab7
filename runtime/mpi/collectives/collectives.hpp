#pragma once

#include <boost/container/small_vector.hpp>

#include "runtime/mpi/collectives/schedule/schedule.hpp"
#include "runtime/mpi/core/hierarchy.hpp"
#include "runtime/support/memcheck.hpp"

// What the collectives are made of. Each function here has waited for its messages by its last step.
namespace berth::mpi {

// Up to this many ranks, each talks to all the others in one round. Beyond, short messages use a tree.
inline constexpr int most_for_one_round = 8;

// One for each rank.
using Blocks = boost::container::small_vector<Data, most_for_one_round>;

// All are checked before any message goes, so an error leaves none under way.
Blocks blocks_of(const BlockList& list, std::size_t count);
// They follow `first` in memory.
Blocks blocks_of(const Data& first, std::size_t count);

inline auto by_rank(const Blocks& blocks) {
  return [&blocks](int rank) -> const Data& { return blocks[static_cast<std::size_t>(rank)]; };
}

// Sends `outgoing(rank)` to each of its peers but itself, and receives `incoming(rank)` from it.
template <class Outgoing, class Incoming>
void exchange_with_others(Outgoing outgoing, Incoming incoming, const Comm& comm, Schedule& schedule) {
  const int size = comm.size();
  const int first = comm.is_inter() ? 0 : 1;
  const auto around = [&](int step) { return (comm.rank + step) % size; };
  for (int step = first; step < size; ++step) schedule.send(outgoing(around(step)), around(step), comm);
  for (int step = size - 1; step >= first; --step)
    schedule.receive(incoming(around(step)), around(step), comm);
  schedule.wait();
}

// This rank's place in a tree. Counting from the root, each subtree is a run of consecutive ranks, and
// the children are in that order.
struct Tree {
  Tree(const Comm& comm, int root);

  // MPI_PROC_NULL at the root.
  int parent = MPI_PROC_NULL;
  boost::container::small_vector<int, 16> children;
};

// For an intracommunicator.
void synchronize(const Comm& comm, Schedule& schedule);
void broadcast(const Data& data, int root, const Comm& comm, Schedule& schedule);
void broadcast_by_messages(const Data& data, int root, const Comm& comm, Schedule& schedule);
// Every rank has its own block in place, and gets the others'. The blocks follow `first` in memory.
void share_blocks(const Data& first, const Comm& comm, Schedule& schedule);
// The same, but never on a board.
void share_by_messages(const Data& first, const Comm& comm, Schedule& schedule);

// For an intercommunicator. Every rank gets the blocks of the other side, which follow `first`.
void swap_blocks(const Data& own, const Data& first, const Comm& comm, Schedule& schedule);

// For either kind.
enum class Direction { to_root, from_root };
// `all` matters only at the root, and `own` only elsewhere.
void move_blocks(Direction direction, const Data& own, const Blocks& all, int root, const Comm& comm,
                 Schedule& schedule);
void transpose(const Blocks& outgoing, const Blocks& incoming, const Comm& comm, Schedule& schedule);

// The library's own collectives, which block. Values go as bytes.
template <class Value>
Data bytes_of(const Value& value) {
  return raw_data(&value, sizeof value);
}

template <class Value>
Data bytes_in(const std::vector<Value>& values) {
  return raw_data(values.data(), values.size() * sizeof(Value));
}

void synchronize(Comm& comm);

template <class Value>
Value from_root(Value value, int root, Comm& comm) {
  Schedule schedule(comm);
  broadcast(bytes_of(value), root, comm, schedule);
  schedule.finish();
  return value;
}

// In an intercommunicator, from those of this side.
template <class Value>
std::vector<Value> from_all(const Value& own, Comm& comm) {
  std::vector<Value> all(comm.own_side().peers.size(), own);
  for (Value& each : all) clear_padding(each);
  Schedule schedule(comm);
  share_blocks(bytes_of(all.front()), comm.own_side(), schedule);
  schedule.finish();
  return all;
}

template <class Value>
std::vector<Value> from_other_side(const Value& own, Comm& comm) {
  std::vector<Value> all(comm.peers.size());
  Schedule schedule(comm);
  swap_blocks(bytes_of(own), bytes_of(all.front()), comm, schedule);
  schedule.finish();
  return all;
}

}  // namespace berth::mpi
