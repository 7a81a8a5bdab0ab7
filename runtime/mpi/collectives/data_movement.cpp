#include "runtime/mpi/api.hpp"
#include "runtime/mpi/collectives/by_messages/algorithms.hpp"
#include "runtime/mpi/collectives/collectives.hpp"

// The calls of the collectives that combine nothing. Some arguments matter only at the root, or may be
// MPI_IN_PLACE, so they are checked here and not in the entry point.
namespace berth::runtime::mpi {
namespace {

Blocks blocks_at_root(const UncheckedData& first, int root, const Comm& comm) {
  return comm.is_root(root) ? blocks_of(first.checked(), comm.peers.size()) : Blocks{};
}

Blocks blocks_at_root(const BlockList& list, int root, const Comm& comm) {
  return comm.is_root(root) ? blocks_of(list, comm.peers.size()) : Blocks{};
}

// The result has no type at a root that has no block to copy.
Data own_block(const UncheckedData& own, int root, const Comm& comm) {
  return comm.is_root(root) && (comm.is_inter() || own.in_place()) ? Data{} : own.checked();
}

// Returns what an allgather is to send. If the program's data has the wrong size, this is the block instead,
// so that the other ranks still get as much as they expect.
Data contribution_to(const Data& block, const UncheckedData& own, Schedule& schedule) {
  if (own.in_place()) return block;
  const Data given = own.checked();
  if (given.size() == block.size()) return given;
  schedule.copy(given, block);
  return block;
}

}  // namespace

void barrier(Comm& comm) {
  Schedule schedule(comm);
  api::barrier(comm, schedule);
  schedule.finish();
}

void alltoallv(const Blocks& outgoing, const Blocks& incoming, Comm& comm) {
  Schedule schedule(comm);
  by_messages::alltoallv_direct(outgoing, incoming, comm, schedule);
  schedule.finish();
}

void api::barrier(Comm& comm, Schedule& schedule) {
  comm.is_inter() ? inter::barrier(comm, schedule) : intra::barrier(comm, schedule);
}

void api::bcast(const UncheckedData& given, int root, Comm& comm, Schedule& schedule) {
  if (root == MPI_PROC_NULL) return;
  const Data data = given.checked();
  comm.is_inter() ? inter::bcast(data, root, comm, schedule) : intra::bcast(data, root, comm, schedule);
}

void api::gather(const UncheckedData& own, const UncheckedData& all, int root, Comm& comm,
                 Schedule& schedule) {
  if (root == MPI_PROC_NULL) return;
  const auto algorithm = comm.is_inter() ? by_messages::gather_linear : intra::gather;
  algorithm(own_block(own, root, comm), blocks_at_root(all, root, comm), root, comm, schedule);
}

void api::gatherv(const UncheckedData& own, const BlockList& all, int root, Comm& comm, Schedule& schedule) {
  if (root == MPI_PROC_NULL) return;
  const auto algorithm = comm.is_inter() ? by_messages::gather_linear : intra::gatherv;
  algorithm(own_block(own, root, comm), blocks_at_root(all, root, comm), root, comm, schedule);
}

void api::scatter(const UncheckedData& all, const UncheckedData& own, int root, Comm& comm,
                  Schedule& schedule) {
  if (root == MPI_PROC_NULL) return;
  const auto algorithm = comm.is_inter() ? by_messages::scatter_linear : intra::scatter;
  algorithm(blocks_at_root(all, root, comm), own_block(own, root, comm), root, comm, schedule);
}

void api::scatterv(const BlockList& all, const UncheckedData& own, int root, Comm& comm, Schedule& schedule) {
  if (root == MPI_PROC_NULL) return;
  const auto algorithm = comm.is_inter() ? by_messages::scatter_linear : intra::scatterv;
  algorithm(blocks_at_root(all, root, comm), own_block(own, root, comm), root, comm, schedule);
}

void api::allgather(const UncheckedData& own, const Data& first, Comm& comm, Schedule& schedule) {
  if (comm.is_inter()) return inter::allgather(own.checked(), first, comm, schedule);
  intra::allgather(contribution_to(first.block(comm.rank), own, schedule), first, comm, schedule);
}

void api::allgatherv(const UncheckedData& own, const BlockList& all, Comm& comm, Schedule& schedule) {
  const Blocks blocks = blocks_of(all, comm.peers.size());
  if (comm.is_inter()) return by_messages::allgatherv_direct(own.checked(), blocks, comm, schedule);
  intra::allgatherv(contribution_to(block_of(blocks, comm.rank), own, schedule), blocks, comm, schedule);
}

void api::alltoall(const UncheckedData& given, const Data& incoming, Comm& comm, Schedule& schedule) {
  const auto exchange = comm.is_inter() ? by_messages::alltoall_direct : intra::alltoall;
  given.in_place() ? exchange(incoming, incoming, comm, schedule)
                   : exchange(given.checked(), incoming, comm, schedule);
}

void api::alltoallv(const BlockList& outgoing, const BlockList& incoming, Comm& comm, Schedule& schedule) {
  const Blocks blocks = blocks_of(incoming, comm.peers.size());
  if (outgoing.in_place())
    return intra::alltoallv(by_messages::packed_copy_of(blocks, schedule), blocks, checked_intra(comm),
                            schedule);
  const auto exchange = comm.is_inter() ? by_messages::alltoallv_direct : intra::alltoallv;
  exchange(blocks_of(outgoing, comm.peers.size()), blocks, comm, schedule);
}

void api::alltoallw(const BlockList& outgoing, const BlockList& incoming, Comm& comm, Schedule& schedule) {
  alltoallv(outgoing, incoming, comm, schedule);
}

}  // namespace berth::runtime::mpi
