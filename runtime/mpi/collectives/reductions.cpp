#include "runtime/mpi/api.hpp"
#include "runtime/mpi/collectives/collectives.hpp"
#include "runtime/support/flatten.hpp"

// The calls of the collectives that combine data.
namespace berth::runtime::mpi {
namespace {

void begin_reduction(const Operands& operands, const Op& op, const Comm& comm, Schedule& schedule) {
  if (operands.in_place() && comm.is_inter())
    fail(MPI_ERR_BUFFER, "MPI_IN_PLACE is not allowed in an intercommunicator");
  schedule.set_operation(op, operands.type);
}

void reduce_scatter_parts(const Blocks& parts, const Data& result, bool in_place, const Comm& comm,
                          Schedule& schedule) {
  comm.is_inter() ? inter::reduce_scatter(parts, result, comm, schedule)
                  : intra::reduce_scatter(parts, result, in_place, comm, schedule);
}

}  // namespace

void api::reduce(const Operands& operands, const Op& op, int root, Comm& comm, Schedule& schedule) {
  if (root == MPI_PROC_NULL) return;
  if (root == MPI_ROOT) return schedule.receive(operands.out(), 0, comm);
  begin_reduction(operands, op, comm, schedule);
  if (comm.is_inter()) return inter::reduce(operands.in(), root, comm, schedule);
  if (operands.in_place() && comm.rank != root) fail(MPI_ERR_BUFFER, "only the root may give MPI_IN_PLACE");
  intra::reduce({operands.in(), comm.rank == root ? operands.out() : Data{}, root}, comm, schedule);
}

// Flattening inlines the algorithm for the shortest data. All the others are marked noinline.
BERTH_FLATTEN void api::allreduce(const Operands& operands, const Op& op, Comm& comm, Schedule& schedule) {
  const Data input = operands.in();
  const Data result = operands.out();
  begin_reduction(operands, op, comm, schedule);
  comm.is_inter() ? inter::allreduce(input, result, comm, schedule)
                  : intra::allreduce({input, result}, comm, schedule);
}

void api::reduce_scatter_block(const Operands& operands, const Op& op, Comm& comm, Schedule& schedule) {
  begin_reduction(operands, op, comm, schedule);
  reduce_scatter_parts(blocks_of(operands.in(), comm.own_side().peers.size()), operands.out(),
                       operands.in_place(), comm, schedule);
}

void api::reduce_scatter(const void* input, void* output, CountArray counts, MPI_Datatype type, const Op& op,
                         Comm& comm, Schedule& schedule) {
  begin_reduction({input, output, 0, type}, op, comm, schedule);
  Blocks parts;
  MPI_Aint start = 0;
  if (!counts) fail(MPI_ERR_ARG, "the array of counts is a null pointer");
  for (std::size_t rank = 0; rank < comm.own_side().peers.size(); ++rank) {
    const MPI_Count count = counts[rank];
    const Data part = Operands{input, output, count, type}.in();
    parts.push_back(part.slice(start, part.count));
    start += count;
  }
  reduce_scatter_parts(parts, checked_data(output, counts[static_cast<std::size_t>(comm.rank)], type),
                       is_in_place(input), comm, schedule);
}

void api::scan(const Operands& operands, const Op& op, Comm& comm, Schedule& schedule) {
  begin_reduction(operands, op, checked_intra(comm), schedule);
  schedule.copy(operands.in(), operands.out());
  intra::scan(operands.out(), comm, schedule);
}

// An exclusive scan is an inclusive one whose results then move up by one rank.
void api::exscan(const Operands& operands, const Op& op, Comm& comm, Schedule& schedule) {
  begin_reduction(operands, op, checked_intra(comm), schedule);
  const Data input = operands.in();
  const Data result = comm.rank > 0 ? operands.out() : Data{};
  const Data inclusive = schedule.scratch(input.count, *input.type);
  schedule.copy(input, inclusive);
  intra::scan(inclusive, comm, schedule);
  if (comm.rank + 1 < comm.size()) schedule.send(inclusive, comm.rank + 1, comm);
  if (comm.rank > 0) schedule.receive(result, comm.rank - 1, comm);
}

}  // namespace berth::runtime::mpi
