#include "runtime/mpi/collectives/schedule/combiner.hpp"

namespace berth::runtime::mpi {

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

}  // namespace berth::runtime::mpi
