#include "runtime/mpi/collectives/by_messages/algorithms.hpp"

// Allgather as a linear gather to rank 0, and then a k-nomial broadcast. It sends 2 (p - 1) messages in all,
// where a direct exchange sends p (p - 1).
//
// Limits: an intracommunicator, and blocks of one size.
// Cost:   (p - 1) (a + n b) + log_k(p) (k - 1) (a + p n b).
namespace berth::runtime::mpi::by_messages {

void allgather_gather_bcast(const Data& own, const Data& first, const Comm& comm, Schedule& schedule) {
  gather_linear(own, blocks_of(first, comm.peers.size()), 0, comm, schedule);
  bcast_knomial(all_blocks(first, comm), 0, comm, schedule);
}

}  // namespace berth::runtime::mpi::by_messages
