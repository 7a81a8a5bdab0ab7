#include <algorithm>
#include <array>

#include "runtime/mpi/collectives/by_messages/algorithms.hpp"
#include "runtime/mpi/core/hierarchy.hpp"

// The k-nomial tree, which is the binomial tree with k - 1 children at each level. k is 4. On an
// oversubscribed machine k is p, so that the tree has one level: there, each level would cost every rank a
// turn on a CPU.
//
// Limits: an intracommunicator. A long message is not pipelined.
// Cost:   log_k(p) levels, each of up to (k - 1) (a + n b). A reduction adds (k - 1) n g at each level, and
//         2 n bytes of memory. A barrier goes up the tree and down again.
namespace berth::runtime::mpi::by_messages {
namespace {

// This rank's neighbours in the tree. If ranks are counted from the root, each subtree is a run of
// consecutive ranks, and the children are in that order.
struct Tree {
  Tree(const Comm& comm, int root) {
    const int size = comm.size();
    const int radix = world().oversubscribed && !spans_machines(comm) ? std::max(size, 2) : 4;
    const int relative_rank = (comm.rank - root + size) % size;
    for (int stride = 1; stride < size; stride *= radix) {
      if (const int offset = relative_rank % (stride * radix); offset != 0) {
        parent = (relative_rank - offset + root) % size;
        return;
      }
      const int end = std::min(size, relative_rank + stride * radix);
      for (int child = relative_rank + stride; child < end; child += stride)
        children.push_back((child + root) % size);
    }
  }

  // The root's parent is MPI_PROC_NULL, so that a message to or from it does nothing.
  int parent = MPI_PROC_NULL;
  boost::container::small_vector<int, 16> children;
};

// Combines the operands up a tree whose root is `top`, which then passes the result to the reduction's root.
// The operands are combined in rank order only if `top` is 0.
void reduce_towards(int top, const Reduction& reduction, const Comm& comm, Schedule& schedule) {
  const Data& input = reduction.input;
  const int root = *reduction.root;
  const Tree tree(comm, top);
  // The two buffers take turns at holding the partial result and the next child's operand.
  std::array<Data, 2> buffers;
  Data partial = input;
  for (std::size_t index = 0; index < tree.children.size(); ++index) {
    if (index < buffers.size()) buffers[index] = schedule.scratch(input.count, *input.type);
    const Data& next = buffers[index % 2];
    schedule.receive(next, tree.children[index], comm);
    schedule.wait();
    schedule.combine(partial, next);
    partial = next;
  }
  if (comm.rank == top && top == root) return schedule.copy(partial, reduction.result);
  schedule.send(partial, comm.rank == top ? root : tree.parent, comm);
  schedule.wait();
  if (comm.rank != root) return;
  schedule.receive(reduction.result, top, comm);
  schedule.wait();
}

}  // namespace

void fan_in_knomial(const Comm& comm, Schedule& schedule) {
  const Data nothing = raw_data(nullptr, 0);
  const Tree tree(comm, 0);
  for (const int child : tree.children) schedule.receive(nothing, child, comm);
  schedule.wait();
  schedule.send(nothing, tree.parent, comm);
  schedule.wait();
}

void barrier_knomial(const Comm& comm, Schedule& schedule) {
  fan_in_knomial(comm, schedule);
  bcast_knomial(raw_data(nullptr, 0), 0, comm, schedule);
}

void bcast_knomial(const Data& data, int root, const Comm& comm, Schedule& schedule) {
  const Tree tree(comm, root);
  schedule.receive(data, tree.parent, comm);
  schedule.wait();
  // The largest subtrees come first, since they take longest.
  std::for_each(tree.children.rbegin(), tree.children.rend(),
                [&](int child) { schedule.send(data, child, comm); });
  schedule.wait();
}

void reduce_knomial(const Reduction& reduction, const Comm& comm, Schedule& schedule) {
  reduce_towards(schedule.combiner().commutes() ? *reduction.root : 0, reduction, comm, schedule);
}

void reduce_knomial_in_order(const Reduction& reduction, const Comm& comm, Schedule& schedule) {
  reduce_towards(0, reduction, comm, schedule);
}

}  // namespace berth::runtime::mpi::by_messages
