#pragma once

#include "runtime/mpi/common/handle_table.hpp"
#include "runtime/mpi/core/error_handlers.hpp"
#include "runtime/mpi/core/info.hpp"

namespace berth::runtime::mpi {

// The objects that a program may use before MPI is initialized and after it is finalized.
struct LastingObjects {
  LastingObjects() { infos.add(environment_info()); }

  HandleTable<Info, MPI_INFO_ENV> infos;
  // What MPI_INFO_NULL stands for.
  const Info no_hints;
  Errors errors;
};

// They are never destroyed, because a program may call MPI from an exit handler.
inline LastingObjects& lasting() {
  static auto* const objects = new LastingObjects;
  return *objects;
}

}  // namespace berth::runtime::mpi
