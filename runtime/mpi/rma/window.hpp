#pragma once

#include <cstdlib>
#include <list>
#include <map>
#include <mutex>

#include "runtime/mpi/core/arguments.hpp"
#include "runtime/mpi/rma/access.hpp"

// rma/ has one-sided communication. One MPI_Put takes this path:
//  1. communication.cpp checks that an epoch is open and that the target is within the window, and makes an
//     Access (access.hpp).
//  2. The window's Route carries the access out:
//      - memory_route.hpp does so at once, if all ranks are on one machine and map the window's memory.
//      - network_route.cpp serves a window that spans the job's machines, through transport/remote/.
//      - message_route.cpp serves all others. It sends an RmaRequest, which the target's WindowServer
//        (window_server.hpp) carries out during its next MPI call.
//  3. A call in epochs.cpp, such as MPI_Win_fence or MPI_Win_unlock, waits until that has happened.
//
// These always hold:
//  - One origin's atomic accesses to a target take effect in order.
//  - No element is seen half changed by two atomic accesses.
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
  // Ends the job if the window is dynamic, and an origin has named memory that is not attached. Any thread
  // may call this.
  void require_attached(remote::Runs runs, ProcessId origin) const;

  // The window has its own copy of the program's communicator.
  Comm comm;
  int flavor = MPI_WIN_FLAVOR_CREATE;
  // Whether every rank maps the memory of all.
  bool is_in_shared_memory = false;
  std::vector<RankMemory> rank_memories;
  // The memory that MPI_Win_allocate has made, unless that is shared memory.
  std::unique_ptr<void, decltype(&std::free)> own_memory{nullptr, std::free};
  // The start and size of each region that is attached to a dynamic window.
  std::map<Address, MPI_Aint> attached;
  mutable std::mutex attached_mutex;
  LockQueue lock_queue;
  // The route uses the members above, so it is destroyed before them.
  std::unique_ptr<Route> route;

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

// Carries out a contiguous put or get of at least `least_size` bytes, if the target is on this machine and
// lets this process in. Otherwise it returns false.
bool copy_by_cross_memory_attach(const Window& window, int rank, const Access& access,
                                 std::size_t least_size);

// This is collective over `comm`, which has the window's ranks and spans the machines of one job. `alignment`
// is as in route_in_machine().
std::unique_ptr<Route> route_through_network(Window& window, std::optional<std::size_t> alignment,
                                             Comm& comm);
std::unique_ptr<Route> route_by_messages(Window& window);

}  // namespace berth::runtime::mpi
