#include "runtime/mpi/collectives/by_messages/algorithms.hpp"

// The linear gather and scatter. The root posts one message for each other rank, and copies its own block
// while they are under way.
//
// Limits: none. They also work on an intercommunicator, where the root gives MPI_ROOT.
// Cost:   (p - 1) (a + n b) at the root, and a + n b at the others.
namespace berth::runtime::mpi::by_messages {

void gather_linear(const Data& own, const Blocks& blocks, int root, const Comm& comm, Schedule& schedule) {
  if (comm.is_root(root)) {
    for (int rank = 0; rank < comm.size(); ++rank) {
      if (rank != root) schedule.receive(block_of(blocks, rank), rank, comm);
    }
    if (own.type != nullptr) schedule.copy(own, block_of(blocks, root));
  } else {
    schedule.send(own, root, comm);
  }
  schedule.wait();
}

void scatter_linear(const Blocks& blocks, const Data& own, int root, const Comm& comm, Schedule& schedule) {
  if (comm.is_root(root)) {
    for (int rank = 0; rank < comm.size(); ++rank) {
      if (rank != root) schedule.send(block_of(blocks, rank), rank, comm);
    }
    if (own.type != nullptr) schedule.copy(block_of(blocks, root), own);
  } else {
    schedule.receive(own, root, comm);
  }
  schedule.wait();
}

}  // namespace berth::runtime::mpi::by_messages
