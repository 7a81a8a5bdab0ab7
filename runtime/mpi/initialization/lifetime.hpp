#pragma once

#include <cstdint>

// initialization/ has the two ways to start MPI: MPI_Init (world_model.cpp) and sessions (sessions.cpp). Both
// use the one World, and this file decides how long that lasts.
//
// A process can join its job only once. So the World is made for its first user, and without sessions it ends
// in MPI_Finalize. A program that has had a session may open another at any time, so its World lasts until it
// exits.
namespace berth::runtime::mpi {

enum class WorldUser : std::uint8_t { world_model, session };

// The first call is collective over the job. Only that one can allow threads. Returns the highest thread
// level that the library then supports.
int acquire_world(WorldUser user, bool wants_threads);
void release_world();

}  // namespace berth::runtime::mpi
