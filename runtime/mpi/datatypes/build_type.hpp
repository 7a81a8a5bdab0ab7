#pragma once

#include "runtime/mpi/datatype_engine/datatype.hpp"

namespace berth::runtime::mpi {

// The type that a constructor makes. The recipe's lists must be as long as that constructor's are.
boost::intrusive_ptr<Datatype> build(Recipe recipe);

}  // namespace berth::runtime::mpi
