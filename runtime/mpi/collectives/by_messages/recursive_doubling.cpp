#include "runtime/mpi/collectives/by_messages/algorithms.hpp"

// The scan of Hillis and Steele, by recursive doubling. After the round with distance d, each rank has
// combined the 2 d operands that end with its own.
//
// Limits: an intracommunicator. Any operation will do.
// Cost:   log_2(p) (a + n b + n g), and n bytes of memory.
namespace berth::runtime::mpi::by_messages {

void scan_recursive_doubling(const Data& data, const Comm& comm, Schedule& schedule) {
  const Data earlier = schedule.scratch(data.count, *data.type);
  for (int distance = 1; distance < comm.size(); distance *= 2) {
    if (comm.rank + distance < comm.size()) schedule.send(data, comm.rank + distance, comm);
    if (comm.rank >= distance) schedule.receive(earlier, comm.rank - distance, comm);
    schedule.wait();
    if (comm.rank >= distance) schedule.combine(earlier, data);
  }
}

}  // namespace berth::runtime::mpi::by_messages
