#include "runtime/mpi/collectives/by_messages/algorithms.hpp"
#include "runtime/mpi/collectives/collectives.hpp"

// The collectives of an intercommunicator, by the leader-based scheme. Each group gathers or reduces to its
// rank 0, the two leaders exchange one message, and each broadcasts or scatters to its own group.
//
// Limits: none.
// Cost:   one message between the groups, and one or two collectives within each.
namespace berth::runtime::mpi::inter {
namespace {

// Afterwards, each group's leader has the combination of the other group's inputs.
void exchange_totals(const Data& input, const Data& result, const Comm& comm, Schedule& schedule) {
  reduce(input, 0, comm, schedule);
  if (comm.rank == 0) schedule.receive(result, 0, comm);
  schedule.wait();
}

}  // namespace

void barrier(const Comm& comm, Schedule& schedule) {
  const Data nothing = raw_data(nullptr, 0);
  allgather(nothing, nothing, comm, schedule);
}

void bcast(const Data& data, int root, const Comm& comm, Schedule& schedule) {
  if (root == MPI_ROOT) return schedule.send(data, 0, comm);
  if (comm.rank == 0) schedule.receive(data, root, comm);
  schedule.wait();
  intra::bcast(data, 0, *comm.local, schedule);
}

void allgather(const Data& own, const Data& first, const Comm& comm, Schedule& schedule) {
  const Comm& local = *comm.local;
  const bool is_leader = comm.rank == 0;
  const Data gathered =
      schedule.scratch(is_leader ? own.size() * local.peers.size() : 0, datatype_of(MPI_BYTE));
  by_messages::gather_linear(own, blocks_of(gathered.slice(0, own.size()), local.peers.size()), 0, local,
                             schedule);
  if (is_leader) {
    schedule.receive(all_blocks(first, comm), 0, comm);
    schedule.send(gathered, 0, comm);
    schedule.wait();
  }
  intra::bcast(all_blocks(first, comm), 0, local, schedule);
}

// Unlike the others, this leaves its last send in progress, for the caller to wait for.
void reduce(const Data& input, int root, const Comm& comm, Schedule& schedule) {
  const Data total = schedule.scratch(comm.rank == 0 ? input.count : 0, *input.type);
  intra::reduce({input, total, 0}, *comm.local, schedule);
  if (comm.rank == 0) schedule.send(total, root, comm);
}

[[gnu::noinline]] void allreduce(const Data& input, const Data& result, const Comm& comm,
                                 Schedule& schedule) {
  exchange_totals(input, result, comm, schedule);
  intra::bcast(result, 0, *comm.local, schedule);
}

void reduce_scatter(const Blocks& parts, const Data& result, const Comm& comm, Schedule& schedule) {
  std::size_t count = 0;
  for (const Data& part : parts) count += part.count;
  const Data total = schedule.scratch(comm.rank == 0 ? count : 0, *result.type);
  exchange_totals(parts.front().slice(0, count), total, comm, schedule);
  // The total is cut up in the same way as the input.
  Blocks results = parts;
  for (Data& part : results) part.address += total.address - parts.front().address;
  by_messages::scatter_linear(results, result, 0, *comm.local, schedule);
}

}  // namespace berth::runtime::mpi::inter
