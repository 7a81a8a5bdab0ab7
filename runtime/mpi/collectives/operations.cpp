#include "runtime/mpi/collectives/schedule/combiner.hpp"

#include <utility>

#include "runtime/mpi/api.hpp"

namespace berth::mpi {

Kernel checked_kernel(MPI_Op op, const Datatype& type) {
  const Kernel kernel = type.kernel_for != nullptr ? type.kernel_for(op) : nullptr;
  if (kernel == nullptr) fail(MPI_ERR_OP, "MPI does not define this operation for this datatype");
  return kernel;
}

Combiner::Combiner(const Op& op, MPI_Datatype type)
    : op_(op),
      type_(type),
      kernel_(op.function == nullptr ? checked_kernel(op.predefined, datatype_of(type)) : nullptr) {}

void Combiner::operator()(const Data& left, const Data& right) const {
  if (right.count == 0) return;
  if (kernel_ != nullptr)
    return kernel_(pointer_to(left.address), pointer_to(right.address), pointer_to(right.address),
                   right.count);
  auto count = static_cast<int>(right.count);
  MPI_Datatype type = type_;
  op_.function(pointer_to(left.address), pointer_to(right.address), &count, &type);
}

void api::op_create(MPI_User_function* function, bool commutative, MPI_Op& op) {
  if (function == nullptr) fail(MPI_ERR_ARG, "the function is a null pointer");
  op = world().ops.add(Op{.function = function, .commutative = commutative}).handle;
}

void api::op_free(MPI_Op& op) {
  if (op_of(op).function == nullptr) fail(MPI_ERR_OP, "a predefined operation cannot be freed");
  world().ops.remove(std::exchange(op, MPI_OP_NULL));
}

void api::op_commutative(const Op& op, int& commutative) { commutative = op.commutative ? 1 : 0; }

void api::reduce_local(const Operands& operands, const Op& op) {
  if (operands.in_place()) fail(MPI_ERR_BUFFER, "MPI_IN_PLACE is not allowed here");
  Combiner(op, operands.type)(operands.in(), operands.out());
}

}  // namespace berth::mpi
