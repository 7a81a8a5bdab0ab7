#pragma once

#include <optional>

#include "runtime/mpi/core/comm.hpp"

// Communicators that the library makes for its own use, as for a window, a file or a topology.
namespace berth::runtime::mpi {

// Returns this process with context ids that it has never used.
Member new_member();
Comm make_intracomm(Members members);
Comm make_intercomm(Members local, Members remote);

// Returns the group as a communicator whose context ids all such groups share. So it is only for collectives
// that have a tag.
Comm comm_for_tagged_collectives(const Group& group);
int tag_for(std::string_view string_tag);
// This is collective over `comm`, whose ranks must all give the tag. The copy has context ids of its own.
Comm tagged_copy(const Comm& comm, int tag);

// These two are collective. The result has no handle, attributes or topology, and its errors are fatal.
Comm private_copy(Comm& comm);
// Returns nothing where MPI_Comm_split would give MPI_COMM_NULL.
std::optional<Comm> split(Comm& comm, int color, int key);

// Gives the communicator a handle, and its parent's error handler and session.
MPI_Comm handle_for(std::optional<Comm> comm, const Comm& parent);

// Adds the hints on kinds of memory that hold for the communicator, or for the window or file that it serves.
void report_memory_kinds(const Comm& comm, Info& info);

}  // namespace berth::runtime::mpi
