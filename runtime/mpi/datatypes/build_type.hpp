#pragma once

#include "runtime/mpi/datatype_engine/datatype.hpp"

namespace berth::runtime::mpi {

// Makes the type that a constructor describes. The lists of arguments must be as long as that constructor's
// are.
boost::intrusive_ptr<Datatype> build(TypeContents contents);

}  // namespace berth::runtime::mpi
