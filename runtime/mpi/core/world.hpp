#pragma once

#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "runtime/bootstrap/process.hpp"
#include "runtime/mpi/core/call_times.hpp"
#include "runtime/mpi/core/error_handlers.hpp"
#include "runtime/mpi/core/handles.hpp"
#include "runtime/mpi/core/send_buffer.hpp"
#include "runtime/mpi/messages/progress_engine.hpp"

// mpi/ is the MPI library. From the bottom up, it has:
//
//   common/           exceptions, and the table behind handles
//   datatype_engine/  datatypes, and the packing of data
//   messages/         matching, the eager and rendezvous protocols, and progress
//   core/             the objects that all chapters share, and the checks of arguments
//   a folder for each chapter of the standard, whose api.txt lists its functions
//   abi/              the translation between a program's ABI and the core (abi/handles.hpp)
//   linking/          what programs that were built with another MPI need in order to load this one
//   bindings/, fortran/   the generators that turn the lists into entry points
//
// One call takes this path:
//  1. The ABI's entry point, such as PMPI_Send, translates the arguments and calls the core's entry. That
//     tries the fast path if the call has one (point_to_point/fast_paths.hpp). Otherwise it makes a
//     CallGuard (call_guard.hpp).
//  2. It checks the arguments, and turns handles into objects (arguments.hpp).
//  3. It calls the chapter's function of the same name, such as api::send. That starts messages with
//     world().protocol, and waits for them with world().progress.
//  4. If anything throws a Failure, the entry passes it to an error handler (error_handlers.hpp).
//
// These always hold:
//  - No exception leaves the library.
//  - One thread at a time works in the library, so its objects need no locks of their own.
namespace berth::runtime::mpi {

class WindowServer;

// The context ids of MPI_COMM_WORLD and MPI_COMM_SELF come first. These are next, and serve the calls that
// make a communicator from a group alone.
inline constexpr std::uint32_t context_for_groups = 2 * contexts_per_comm;

// Holds the parts of the library's state while the process is in its job. initialization/lifetime.hpp says
// how long that is.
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
  std::weak_ptr<ProgressTask> remote_access_poller;
  Keyvals keyvals;
  std::unordered_map<MPI_Datatype, Attributes> type_attributes;
  // What MPI_Comm_get_parent returns.
  MPI_Comm parent = MPI_COMM_NULL;
  int last_partitioned_tag = 0;
  // It is empty unless mpirun was asked for statistics.
  std::optional<CallTimes> call_times;

  // The lowest context id that this process has never used.
  std::uint32_t next_context = context_for_groups + contexts_per_comm;
};

// This is a plain pointer, because a program may call MPI_Finalize from an exit handler, after static objects
// have been destroyed.
inline World* running_world = nullptr;

inline World& world() { return *running_world; }

[[noreturn]] void abort_job(int code);

}  // namespace berth::runtime::mpi
