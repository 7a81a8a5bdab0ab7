#pragma once

#include <cstdlib>
#include <list>
#include <map>

#include "runtime/mpi/core/arguments.hpp"
#include "runtime/mpi/rma/access.hpp"

// rma/ has one-sided communication. One MPI_Put takes this path:
//  1. communication.cpp checks that an epoch is open and that the target is within the window, and makes an
//     Access (access.hpp).
//  2. If all ranks map the window's memory, memory_route.cpp carries the access out at once.
//  3. Otherwise message_route.cpp sends an RmaRequest. The target's WindowServer (window_server.hpp) carries
//     it out during its next MPI call.
//  4. A call in epochs.cpp, such as MPI_Win_fence or MPI_Win_unlock, waits until that has happened.
//
// These always hold:
//  - A target carries out one origin's requests in order, so a reply also confirms all earlier requests.
//  - An atomic access is never seen half done by another atomic access.
namespace berth::runtime::mpi {

// One rank's memory in a window.
struct RankMemory {
  // In a window of shared memory this is an address in this process, and otherwise one in the owner.
  Address base;
  MPI_Aint size;
  // MPI_Win_get_attr returns the address of this, as that of an int.
  int disp_unit;
  // The window's handle in the owner, which an RmaRequest names it by.
  MPI_Win handle;
};

// The lock on this rank's memory, which the WindowServer grants when origins ask by message.
struct LockQueue {
  struct Waiter {
    Lock kind;
    Envelope reply;
  };

  int holders = 0;
  bool exclusive = false;
  std::list<Waiter> waiting;
};

struct Window {
  const RankMemory& memory_of(int rank) const { return rank_memories[static_cast<std::size_t>(rank)]; }
  Lock& lock_on(int rank) { return locks[static_cast<std::size_t>(rank)]; }

  // The window has its own copy of the program's communicator.
  Comm comm;
  int flavor = MPI_WIN_FLAVOR_CREATE;
  // Whether every rank maps the memory of all.
  bool is_in_shared_memory = false;
  std::vector<RankMemory> rank_memories;
  std::unique_ptr<Route> route;
  // The memory that MPI_Win_allocate has made, if the window spans machines.
  std::unique_ptr<void, decltype(&std::free)> own_memory{nullptr, std::free};
  // The start and size of each region that is attached to a dynamic window.
  std::map<Address, MPI_Aint> attached;
  LockQueue lock_queue;

  // The access epochs that are open: after MPI_Win_fence, after MPI_Win_start with its target ranks, and
  // after a lock on each rank.
  bool fenced = false;
  std::optional<std::vector<int>> started;
  std::vector<Lock> locks;
  bool locked_all = false;
  // During the exposure epoch of MPI_Win_post, this has two transfers for each origin: the notice to it, and
  // the receive for its MPI_Win_complete.
  std::optional<std::list<Transfer>> completions;

  MPI_Win handle = MPI_WIN_NULL;
  MPI_Errhandler errhandler = MPI_ERRORS_ARE_FATAL;
  std::string name;
  Info hints;
  Attributes attributes;
};

// A call that a program may repeat to poll a window ends with this. The rank that the program is waiting for
// may need this process to serve a request or a message, or may need its CPU.
inline void poll_and_yield() {
  world().progress.test([] { return false; });
}

// These two are collective, need all ranks on one machine, and set each rank's base. The first makes the
// memory. The second maps what the ranks have from MPI_Alloc_mem, and returns null on all of them if any
// cannot.
std::unique_ptr<Route> route_through_memory(Window& window, bool contiguous);
std::unique_ptr<Route> route_through_allocations(Window& window, Comm& comm);

std::unique_ptr<Route> route_by_messages(Window& window);

}  // namespace berth::runtime::mpi
