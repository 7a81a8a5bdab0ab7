#pragma once

#include <cstdlib>
#include <list>
#include <map>

#include "runtime/mpi/core/arguments.hpp"
#include "runtime/mpi/rma/access.hpp"

namespace berth::mpi {

// One rank's memory in a window.
struct Exposure {
  // In a window of shared memory, where this process sees it. In any other, where its owner does.
  Address base;
  MPI_Aint size;
  int unit;
  // Its owner's.
  MPI_Win handle;
};

// A window's lock, for its owner to grant when others ask by message.
struct LockQueue {
  struct Bid {
    Lock kind;
    Envelope reply;
  };

  int holders = 0;
  bool exclusive = false;
  std::list<Bid> waiting;
};

struct Window {
  const Exposure& exposure(int rank) const { return exposures[static_cast<std::size_t>(rank)]; }
  Lock& lock_on(int rank) { return locks[static_cast<std::size_t>(rank)]; }

  // A private copy.
  Comm comm;
  // These and the exposure are the predefined attributes.
  int flavor = MPI_WIN_FLAVOR_CREATE;
  int model = MPI_WIN_UNIFIED;
  std::vector<Exposure> exposures;
  std::unique_ptr<Route> route;
  // What MPI_Win_allocate made, where it could not be shared.
  std::unique_ptr<void, decltype(&std::free)> own_memory{nullptr, std::free};
  // Of a dynamic window: the start and size of each region.
  std::map<Address, MPI_Aint> attached;
  LockQueue lock_queue;

  // The epochs in which this rank is an origin.
  bool fenced = false;
  std::optional<std::vector<int>> started;
  std::vector<Lock> locks;
  bool locked_all = false;
  // Between MPI_Win_post and the end of its epoch: for each origin, the notice to it and a receive for its
  // own.
  std::optional<std::list<Transfer>> completions;

  MPI_Win handle = MPI_WIN_NULL;
  MPI_Errhandler errhandler = MPI_ERRORS_ARE_FATAL;
  std::string name;
  Info hints;
  Attributes attributes;
};

// For a call that a program may repeat to poll a window. The rank that it waits for may need this process to
// serve a request or a message, or may need its CPU.
inline void let_others_work() {
  world().messenger.test([] { return false; });
}

// Collective, for ranks of one machine. Makes the memory, and sets each exposure's base.
std::unique_ptr<Route> route_through_memory(Window& window, bool contiguous);
std::unique_ptr<Route> route_by_messages(Window& window);

}  // namespace berth::mpi
