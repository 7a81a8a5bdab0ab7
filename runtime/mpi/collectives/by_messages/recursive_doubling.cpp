#include <bit>
#include <utility>

#include "runtime/mpi/collectives/by_messages/algorithms.hpp"

// Recursive doubling. In each round a rank talks to one that is twice as far away as in the round before.
//
// Limits: an intracommunicator. Any operation will do.
// Cost:   log_2(p) (a + n b + n g), and n bytes of memory. The allreduce takes two more rounds if p is no
//         power of two.
namespace berth::runtime::mpi::by_messages {

// The dissemination barrier of Hensgen, Finkel and Manber.
void barrier_dissemination(const Comm& comm, Schedule& schedule) {
  const Data nothing = raw_data(nullptr, 0);
  for (int distance = 1; distance < comm.size(); distance *= 2) {
    schedule.send(nothing, comm.rank_at(distance), comm);
    schedule.receive(nothing, comm.rank_at(-distance), comm);
    schedule.wait();
  }
}

// A power of two of the ranks take part in the rounds. For that, the first ranks form pairs, and the odd one
// of each pair stands for both. Two partners combine the same operands in the same order, so they get the
// same bits.
[[gnu::noinline]] void allreduce_recursive_doubling(const Reduction& reduction, const Comm& comm,
                                                    Schedule& schedule) {
  const int participants = static_cast<int>(std::bit_floor(comm.peers.size()));
  const int pairs = comm.size() - participants;
  const bool is_paired = comm.rank < 2 * pairs;
  if (is_paired && comm.rank % 2 == 0) {
    schedule.send(reduction.input, comm.rank + 1, comm);
    schedule.wait();
    schedule.receive(reduction.result, comm.rank + 1, comm);
    return schedule.wait();
  }

  Data total = reduction.result;
  Data incoming = schedule.scratch(total.count, *total.type);
  const auto combine_with = [&](int partner) {
    schedule.receive(incoming, partner, comm);
    schedule.wait();
    // The lower ranks' operand must be the left one, and the result replaces the right one.
    if (partner > comm.rank) std::swap(total, incoming);
    schedule.combine(incoming, total);
  };
  schedule.copy(reduction.input, total);
  if (is_paired) combine_with(comm.rank - 1);
  const int place = is_paired ? comm.rank / 2 : comm.rank - pairs;
  for (int distance = 1; distance < participants; distance *= 2) {
    const int other_place = place ^ distance;
    const int partner = other_place < pairs ? 2 * other_place + 1 : other_place + pairs;
    schedule.send(total, partner, comm);
    combine_with(partner);
  }
  if (is_paired) schedule.send(total, comm.rank - 1, comm);
  schedule.copy(total, reduction.result);
  schedule.wait();
}

// The scan of Hillis and Steele. After the round with distance d, each rank has combined the 2 d operands
// that end with its own.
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
