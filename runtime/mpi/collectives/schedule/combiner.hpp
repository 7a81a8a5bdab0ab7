#pragma once

#include "runtime/mpi/core/arguments.hpp"

namespace berth::mpi {

// Throws if MPI does not define the predefined operation for the type.
Kernel checked_kernel(MPI_Op op, const Datatype& type);

// An operation together with the type that it works on.
class Combiner {
 public:
  // Throws if MPI does not define the operation for the type.
  Combiner(const Op& op, MPI_Datatype type);

  // right = left OP right. The left operand is that of the lower ranks.
  void operator()(const Data& left, const Data& right) const;

  bool commutes() const { return op_.commutative; }
  bool is_predefined() const { return kernel_ != nullptr; }
  Kernel kernel() const { return kernel_; }

 private:
  Op op_;
  MPI_Datatype type_;
  Kernel kernel_;
};

}  // namespace berth::mpi
