#include "runtime/mpi/collectives/by_messages/algorithms.hpp"

// The ring allgather. In each round a rank passes the block that it got last to the next rank. Every rank
// talks to only two others, so long blocks do not compete for a link.
//
// Limits: an intracommunicator, and blocks of one size.
// Cost:   (p - 1) (a + n b).
namespace berth::runtime::mpi::by_messages {

void allgather_ring(const Data& own, const Data& first, const Comm& comm, Schedule& schedule) {
  schedule.copy(own, first.block(comm.rank));
  for (int round = 0; round < comm.size() - 1; ++round) {
    schedule.send(first.block(comm.rank_at(-round)), comm.rank_at(1), comm);
    schedule.receive(first.block(comm.rank_at(-round - 1)), comm.rank_at(-1), comm);
    schedule.wait();
  }
}

}  // namespace berth::runtime::mpi::by_messages
