#include "runtime/mpi/collectives/by_messages/algorithms.hpp"

// Rabenseifner's allreduce: a reduce-scatter, after which each rank has the result for one part of the
// buffer, and then an allgather of the parts. Both phases are direct exchanges here, where Rabenseifner has
// recursive halving and doubling.
//
// Limits: an intracommunicator, and at least p elements. Any operation will do.
// Cost:   2 (p - 1) a + (p - 1) / p (2 n b + n g), and n bytes of memory.
namespace berth::runtime::mpi::by_messages {

[[gnu::noinline]] void allreduce_reduce_scatter_allgather(const Reduction& reduction, const Comm& comm,
                                                          Schedule& schedule) {
  const std::size_t ranks = comm.peers.size();
  const auto parts_of = [ranks](const Data& whole) {
    Blocks parts;
    parts.reserve(ranks);
    for (std::size_t rank = 0; rank < ranks; ++rank) {
      const std::size_t start = whole.count * rank / ranks;
      const std::size_t end = whole.count * (rank + 1) / ranks;
      parts.push_back(whole.slice(static_cast<MPI_Aint>(start), end - start));
    }
    return parts;
  };
  const Blocks results = parts_of(reduction.result);
  const Data& own_result = block_of(results, comm.rank);
  reduce_scatter_direct(parts_of(reduction.input), own_result, reduction.is_in_place(), comm, schedule);
  allgatherv_direct(own_result, results, comm, schedule);
}

}  // namespace berth::runtime::mpi::by_messages
