#pragma once

#include <mpi.h>

#include <vector>

#include "runtime/mpi/fortran/conversions.hpp"

// In Open MPI's ABI a handle is a pointer in C, so an array of handles must be copied.
namespace berth::runtime::fortran {

// With no handles given, the array is for results, and starts as null pointers.
template <class Handle>
[[gnu::noinline]] std::vector<Handle> c_handles(const MPI_Fint* handles, int count, Handle (*f2c)(MPI_Fint)) {
  // The spare element keeps the address of an empty array from being null.
  std::vector<Handle> converted(count > 0 ? static_cast<std::size_t>(count) + 1 : 1);
  for (std::size_t each = 0; handles != nullptr && each + 1 < converted.size(); ++each)
    converted[each] = f2c(handles[each]);
  return converted;
}

template <class Handle>
[[gnu::noinline]] void store_handles(MPI_Fint* handles, const std::vector<Handle>& converted,
                                     MPI_Fint (*c2f)(Handle)) {
  for (std::size_t each = 0; converted[each] != Handle{}; ++each)
    store_if_changed(handles + each, c2f(converted[each]));
}

// MPI_Alltoallw has a datatype for each peer, and MPI_Neighbor_alltoallw has one for each neighbour.
int peer_count(MPI_Fint comm);

struct NeighborCounts {
  int sources = 0;
  int destinations = 0;
};

NeighborCounts neighbor_counts(MPI_Fint comm);

}  // namespace berth::runtime::fortran
