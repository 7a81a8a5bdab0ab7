#include "runtime/mpi/collectives/by_messages/algorithms.hpp"

// The ring allgather. In each round a rank passes the block that it got last to the next rank. Every rank
// talks to only two others, so long blocks do not compete for a link.
//
// Limits: an intracommunicator, and blocks of one size.
// Cost:   (p - 1) (a + n b).
namespace berth::runtime::mpi::by_messages {

void allgather_ring(const Data& own, const Data& first, const Comm& comm, Schedule& schedule) {
  const auto rank_before = [&](int distance) { return (comm.rank - distance + comm.size()) % comm.size(); };
  schedule.copy(own, first.block(comm.rank));
  for (int round = 0; round < comm.size() - 1; ++round) {
    schedule.send(first.block(rank_before(round)), rank_before(-1), comm);
    schedule.receive(first.block(rank_before(round + 1)), rank_before(1), comm);
    schedule.wait();
  }
}

}  // namespace berth::runtime::mpi::by_messages
