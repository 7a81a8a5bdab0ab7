#pragma once

#include <boost/container/small_vector.hpp>

#include "runtime/mpi/core/comm.hpp"

namespace berth::runtime::mpi::by_messages {

// One rank's neighbours in a tree over an intracommunicator.
struct Tree {  // NOLINT(bugprone-exception-escape): a small_vector's move allocates nothing.
  // The root's parent is MPI_PROC_NULL, so that a message to or from it does nothing.
  int parent = MPI_PROC_NULL;
  // Those with the smallest subtrees come first.
  boost::container::small_vector<int, 16> children;
};

// The binomial tree with k - 1 children at each level. k is 4. On an oversubscribed machine k is p, so that
// the tree has one level: there, each level would cost every rank a turn on a CPU. If ranks are counted from
// the root, each subtree is a run of consecutive ranks, and the children are in that order.
Tree knomial_tree(const Comm& comm, int root);

// No rank has more than two children, which suits a pipeline.
Tree binary_tree(const Comm& comm, int root);

// The tree that the collectives in shared memory use (transport/shm/locality_tree.hpp). All ranks must be on
// one machine.
Tree locality_tree(const Comm& comm, int root);

}  // namespace berth::runtime::mpi::by_messages
