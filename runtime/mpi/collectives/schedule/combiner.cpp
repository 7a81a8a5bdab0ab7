#include "runtime/mpi/collectives/schedule/combiner.hpp"

#include <algorithm>
#include <limits>

namespace berth::runtime::mpi {

Kernel checked_kernel(MPI_Op op, const Datatype& type) {
  const Kernel kernel = type.kernel_for != nullptr ? type.kernel_for(op) : nullptr;
  if (kernel == nullptr) fail(MPI_ERR_OP, "MPI does not define this operation for this datatype");
  return kernel;
}

Combiner::Combiner(const Op& op, MPI_Datatype type)
    : op_(op),
      type_(type),
      kernel_(!op.function ? checked_kernel(op.predefined, datatype_of(type)) : nullptr) {}

void Combiner::operator()(const Data& left, const Data& right) const {
  if (right.count == 0) return;
  if (kernel_ != nullptr)
    return kernel_(pointer_to(left.address), pointer_to(right.address), pointer_to(right.address),
                   right.count);
  // The program's function may take its count as an int.
  constexpr std::size_t max_count = std::numeric_limits<int>::max();
  for (std::size_t done = 0; done < right.count; done += max_count) {
    const std::size_t count = std::min(right.count - done, max_count);
    const auto start_of = [&](const Data& data) {
      return pointer_to(data.slice(static_cast<MPI_Aint>(done), count).address);
    };
    op_.function(start_of(left), start_of(right), static_cast<int>(count), type_);
  }
}

}  // namespace berth::runtime::mpi
