#pragma once

#include <optional>

#include "runtime/mpi/core/arguments.hpp"

namespace berth::runtime::mpi {

// Throws if MPI does not define the predefined operation for the type.
Kernel checked_kernel(MPI_Op op, const Datatype& type);

// A reduction operation, together with the type that it works on.
class Combiner {
 public:
  // Throws if MPI does not define the operation for the type.
  Combiner(const Op& op, MPI_Datatype type);

  // Computes right = left OP right. The left operand is that of the lower ranks.
  void operator()(const Data& left, const Data& right) const;

  bool commutes() const { return op_.commutative; }
  bool is_predefined() const { return kernel_ != nullptr; }
  Kernel kernel() const { return kernel_; }

 private:
  Op op_;
  MPI_Datatype type_;
  Kernel kernel_;
};

// The buffers of MPI_Reduce or MPI_Allreduce. They may be the same, as with MPI_IN_PLACE.
struct Reduction {
  bool is_in_place() const { return input.address == result.address; }
  bool gives_result_to(int rank) const { return root.value_or(rank) == rank; }

  const Data& input;
  // It matters only on the ranks that get the result.
  const Data& result;
  // Without a root, every rank gets the result.
  std::optional<int> root;
};

}  // namespace berth::runtime::mpi
