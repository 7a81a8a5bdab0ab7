#pragma once

#include <memory>
#include <thread>
#include <unordered_map>
#include <vector>

#include "runtime/bootstrap/process.hpp"
#include "runtime/mpi/core/error_handlers.hpp"
#include "runtime/mpi/core/handles.hpp"
#include "runtime/mpi/core/send_buffer.hpp"
#include "runtime/mpi/messages/progress_engine.hpp"

// mpi/ is the MPI library, libmpich.so. From the bottom up, it has:
//
//   common/           exceptions, and the table behind handles
//   datatype_engine/  datatypes, and the packing of data
//   messages/         matching, the eager and rendezvous protocols, and progress
//   core/             the objects that all chapters share, and the checks of arguments
//   a folder for each chapter of the standard, whose api.txt lists its functions
//   bindings/, fortran/   the generators that turn those lists into entry points
//
// One call takes this path:
//  1. The generated entry point, such as PMPI_Send, tries the fast path if the call has one
//     (point_to_point/fast_paths.hpp). Otherwise it makes a CallGuard (call_guard.hpp).
//  2. It checks the C arguments, and turns handles into objects (arguments.hpp).
//  3. It calls the chapter's function of the same name, such as api::send. That starts messages with
//     world().protocol, and waits for them with world().progress.
//  4. If anything throws a Failure, the entry point passes it to an error handler (error_handlers.hpp).
//
// These always hold:
//  - No exception leaves the library.
//  - One thread at a time works in the library, so its objects need no locks of their own.
//
// docs/mpi.md lists the parts of the standard that are absent.
namespace berth::runtime::mpi {

class WindowServer;

// Holds the parts of the library's state, from MPI_Init to MPI_Finalize.
struct World {
  // This is collective.
  World();

  ProcessId self() const { return pmi.rank(); }
  Transports& transports() { return protocol.transports(); }

  Process& process = Process::acquire();
  const PmiClient& pmi = process.pmi;
  const Machines& machines = process.machines;
  Protocol protocol{process};
  ProgressEngine progress{protocol};

  Datatypes datatypes;
  Handles handles;
  // The requests that the program has freed while they were still in progress.
  std::vector<MPI_Request> abandoned_requests;
  SendBuffer send_buffer;
  std::weak_ptr<WindowServer> window_server;
  Errors errors;
  Keyvals keyvals;
  std::unordered_map<MPI_Datatype, Attributes> type_attributes;
  // What MPI_INFO_NULL stands for.
  const Info no_hints;

  // The lowest context id that this process has never used.
  std::uint32_t next_context = 2 * contexts_per_comm;
  // Whether this machine has more ranks than CPUs. All its ranks agree on this, so the choice of a
  // collective algorithm may depend on it.
  bool oversubscribed = std::ssize(machines.here) > transports().segment().header().cpus;
  int thread_level = MPI_THREAD_SINGLE;
  std::thread::id main_thread = std::this_thread::get_id();
};

// This is a plain pointer, because a program may call MPI_Finalize from an exit handler, after static objects
// have been destroyed.
inline World* running_world = nullptr;

inline World& world() { return *running_world; }

[[noreturn]] void abort_job(int code);

}  // namespace berth::runtime::mpi
