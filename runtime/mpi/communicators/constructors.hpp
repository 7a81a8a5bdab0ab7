#pragma once

#include <optional>

#include "runtime/mpi/core/comm.hpp"

// Communicators that the library makes for its own use, as for a window, a file or a topology.
namespace berth::runtime::mpi {

// These two are collective. The result has no handle, attributes or topology, and its errors are fatal.
Comm private_copy(Comm& comm);
// Returns nothing where MPI_Comm_split would give MPI_COMM_NULL.
std::optional<Comm> split(Comm& comm, int color, int key);

// Gives the communicator a handle, and its parent's error handler.
MPI_Comm handle_for(std::optional<Comm> comm, const Comm& parent);

}  // namespace berth::runtime::mpi
