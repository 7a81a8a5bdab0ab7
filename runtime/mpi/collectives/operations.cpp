#include <utility>

#include "runtime/mpi/api.hpp"
#include "runtime/mpi/collectives/schedule/combiner.hpp"

namespace berth::runtime::mpi {

void api::op_create(UserFunction function, bool commutative, MPI_Op& op) {
  if (!function) fail(MPI_ERR_ARG, "the function is a null pointer");
  op = world().handles.ops.add(Op{.function = function, .commutative = commutative}).handle;
}

void api::op_free(MPI_Op& op) {
  if (!op_of(op).function) fail(MPI_ERR_OP, "a predefined operation cannot be freed");
  world().handles.ops.remove(std::exchange(op, MPI_OP_NULL));
}

void api::op_commutative(const Op& op, int& commutative) { commutative = op.commutative ? 1 : 0; }

void api::reduce_local(const Operands& operands, const Op& op) {
  if (operands.in_place()) fail(MPI_ERR_BUFFER, "MPI_IN_PLACE is not allowed here");
  Combiner(op, operands.type)(operands.in(), operands.out());
}

}  // namespace berth::runtime::mpi
