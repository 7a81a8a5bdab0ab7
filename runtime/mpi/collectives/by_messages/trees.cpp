#include <algorithm>
#include <array>

#include "runtime/mpi/collectives/by_messages/algorithms.hpp"
#include "runtime/mpi/collectives/by_messages/tree_shapes.hpp"

// The collectives that go up or down a tree. tree_shapes.hpp has the trees.
//
// Limits: an intracommunicator.
// Cost:   for each level of the tree, a + n b for each child there. A reduction adds n g for each child, and
//         2 n bytes of memory. A barrier or an allreduce goes up the tree and down again. In the pipelined
//         forms the levels work on different segments at once, so a long message costs about 2 n b in all.
namespace berth::runtime::mpi::by_messages {
namespace {

// A segment is long enough to go by rendezvous, so a fast rank cannot fill a slow one's memory.
constexpr std::size_t segment_size = std::size_t{128} << 10;

void send_to_children(const Data& data, const Tree& tree, const Comm& comm, Schedule& schedule) {
  // The largest subtrees come first, since they take longest.
  std::for_each(tree.children.rbegin(), tree.children.rend(),
                [&](int child) { schedule.send(data, child, comm); });
}

void bcast_down(const Tree& tree, const Data& data, const Comm& comm, Schedule& schedule) {
  if (tree.parent != MPI_PROC_NULL) {
    schedule.receive(data, tree.parent, comm);
    schedule.wait();
  }
  send_to_children(data, tree, comm, schedule);
  schedule.wait();
}

void fan_in(const Tree& tree, const Comm& comm, Schedule& schedule) {
  const Data nothing = raw_data(nullptr, 0);
  for (const int child : tree.children) schedule.receive(nothing, child, comm);
  schedule.wait();
  schedule.send(nothing, tree.parent, comm);
  schedule.wait();
}

void barrier_on(const Tree& tree, const Comm& comm, Schedule& schedule) {
  fan_in(tree, comm, schedule);
  bcast_down(tree, raw_data(nullptr, 0), comm, schedule);
}

// The two buffers take turns at holding the partial result and the next child's operand.
using ReductionBuffers = std::array<Data, 2>;

ReductionBuffers buffers_for(const Tree& tree, std::size_t count, const Datatype& type, Schedule& schedule) {
  ReductionBuffers buffers;
  for (std::size_t index = 0; index < std::min(tree.children.size(), buffers.size()); ++index)
    buffers[index] = schedule.scratch(count, type);
  return buffers;
}

// Combines the operands up the tree, and leaves the total in `result` at the tree's root.
void reduce_up(const Tree& tree, const Data& input, const Data& result, const ReductionBuffers& buffers,
               const Comm& comm, Schedule& schedule) {
  Data partial = input;
  for (std::size_t index = 0; index < tree.children.size(); ++index) {
    const Data next = buffers[index % 2].slice(0, input.count);
    schedule.receive(next, tree.children[index], comm);
    schedule.wait();
    schedule.combine(partial, next);
    partial = next;
  }
  if (tree.parent == MPI_PROC_NULL) return schedule.copy(partial, result);
  schedule.send(partial, tree.parent, comm);
  schedule.wait();
}

void reduce_up(const Tree& tree, const Data& input, const Data& result, const Comm& comm,
               Schedule& schedule) {
  reduce_up(tree, input, result, buffers_for(tree, input.count, *input.type, schedule), comm, schedule);
}

}  // namespace

void fan_in_knomial(const Comm& comm, Schedule& schedule) { fan_in(knomial_tree(comm, 0), comm, schedule); }

void barrier_knomial(const Comm& comm, Schedule& schedule) {
  barrier_on(knomial_tree(comm, 0), comm, schedule);
}

void barrier_locality_tree(const Comm& comm, Schedule& schedule) {
  barrier_on(locality_tree(comm, 0), comm, schedule);
}

void bcast_knomial(const Data& data, int root, const Comm& comm, Schedule& schedule) {
  bcast_down(knomial_tree(comm, root), data, comm, schedule);
}

void bcast_locality_tree(const Data& data, int root, const Comm& comm, Schedule& schedule) {
  bcast_down(locality_tree(comm, root), data, comm, schedule);
}

// The ranks may give different datatypes, so the segments are cut from the packed form.
void bcast_pipelined(const Data& data, int root, const Comm& comm, Schedule& schedule) {
  const Tree tree = binary_tree(comm, root);
  const std::size_t size = data.size();
  const bool is_dense = data.type->dense;
  const Data packed =
      is_dense ? raw_data(data.dense_at(0), size) : schedule.scratch(size, datatype_of(MPI_BYTE));
  const auto segment_at = [&](std::size_t start) {
    return packed.slice(static_cast<MPI_Aint>(start), std::min(segment_size, size - start));
  };
  if (!is_dense && comm.rank == root) schedule.copy(data, packed);
  for (std::size_t start = 0; start < size; start += segment_size) {
    // This wait is also for the sends of the segment before.
    schedule.receive(segment_at(start), tree.parent, comm);
    schedule.wait();
    send_to_children(segment_at(start), tree, comm, schedule);
  }
  schedule.wait();
  if (!is_dense && comm.rank != root) schedule.copy(packed, data);
}

void reduce_knomial(const Reduction& reduction, const Comm& comm, Schedule& schedule) {
  if (!schedule.combiner().commutes()) return reduce_knomial_in_order(reduction, comm, schedule);
  reduce_up(knomial_tree(comm, *reduction.root), reduction.input, reduction.result, comm, schedule);
}

// Only the tree whose root is rank 0 keeps the order. That rank then passes the total on.
void reduce_knomial_in_order(const Reduction& reduction, const Comm& comm, Schedule& schedule) {
  const Data& input = reduction.input;
  const int root = *reduction.root;
  const Data total =
      root == 0 ? reduction.result : schedule.scratch(comm.rank == 0 ? input.count : 0, *input.type);
  reduce_up(knomial_tree(comm, 0), input, total, comm, schedule);
  if (root == 0) return;
  if (comm.rank == 0) schedule.send(total, root, comm);
  if (comm.rank == root) schedule.receive(reduction.result, 0, comm);
  schedule.wait();
}

void reduce_locality_tree(const Reduction& reduction, const Comm& comm, Schedule& schedule) {
  reduce_up(locality_tree(comm, *reduction.root), reduction.input, reduction.result, comm, schedule);
}

void reduce_pipelined(const Reduction& reduction, const Comm& comm, Schedule& schedule) {
  const Data& input = reduction.input;
  const Tree tree = binary_tree(comm, *reduction.root);
  const std::size_t segment_count = std::max(segment_size / std::max(input.type->size, 1UL), 1UL);
  const ReductionBuffers buffers = buffers_for(tree, segment_count, *input.type, schedule);
  for (std::size_t done = 0; done < input.count; done += segment_count) {
    const auto segment_of = [&](const Data& whole) {
      return whole.slice(static_cast<MPI_Aint>(done), std::min(segment_count, input.count - done));
    };
    const Data result = comm.rank == reduction.root ? segment_of(reduction.result) : Data{};
    reduce_up(tree, segment_of(input), result, buffers, comm, schedule);
  }
}

[[gnu::noinline]] void allreduce_locality_tree(const Reduction& reduction, const Comm& comm,
                                               Schedule& schedule) {
  const Tree tree = locality_tree(comm, 0);
  reduce_up(tree, reduction.input, reduction.result, comm, schedule);
  bcast_down(tree, reduction.result, comm, schedule);
}

}  // namespace berth::runtime::mpi::by_messages
