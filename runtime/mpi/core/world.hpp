#pragma once

#include <memory>
#include <thread>
#include <unordered_map>
#include <vector>

#include "runtime/bootstrap/process.hpp"
#include "runtime/mpi/common/handle_table.hpp"
#include "runtime/mpi/core/comm.hpp"
#include "runtime/mpi/core/info.hpp"
#include "runtime/mpi/core/request.hpp"
#include "runtime/mpi/point_to_point/buffered_send.hpp"

namespace berth::mpi {

struct File;
struct Window;
class WindowServer;

struct Op {
  // Null for a predefined operation.
  MPI_User_function* function = nullptr;
  MPI_Op predefined = MPI_OP_NULL;
  bool commutative = true;
};

// What a matched probe has taken.
struct Message {
  std::unique_ptr<Arrival> arrival;
  MPI_Comm comm;
};

// All of the library's state, from MPI_Init to MPI_Finalize.
struct World {
  World();

  ProcessId self() const { return pmi.rank(); }

  Job& job = Job::join();
  const PmiClient& pmi = job.pmi;
  const Machines& machines = job.machines;
  std::unique_ptr<shm::Segment> segment = job.open_segment(Layer::mpi);
  Network* network = job.open_network(Layer::mpi);
  Messenger messenger;
  shm::Stage stage{*segment, messenger.endpoint(), self()};

  Datatypes datatypes;
  // MPI_COMM_WORLD and MPI_COMM_SELF are the first two, and MPI_GROUP_EMPTY and MPI_INFO_ENV the first.
  HandleTable<Comm, MPI_COMM_WORLD> comms;
  HandleTable<Group, MPI_GROUP_EMPTY> groups;
  HandleTable<Op, MPI_MAX> ops;
  HandleTable<Info, MPI_INFO_ENV> infos;
  HandleTable<Message, 0xb0000000> messages;
  HandleTable<std::shared_ptr<Window>, 0xa0000000> windows;
  HandleTable<std::shared_ptr<File>, 1> files;
  HandleTable<Request, 0xac000000> requests;
  // Freed by the program while still under way.
  std::vector<MPI_Request> abandoned_requests;
  SendBuffer send_buffer;
  std::weak_ptr<WindowServer> window_server;
  Errors errors;
  // That of MPI_FILE_NULL.
  MPI_Errhandler file_errhandler = MPI_ERRORS_RETURN;
  Keyvals keyvals;
  std::unordered_map<MPI_Datatype, Attributes> type_attributes;
  const Info no_hints;

  // Above the context of every communicator that this process has had.
  std::uint32_t next_context = 2 * contexts_per_comm;
  // This machine has more processes than CPUs. The same on all its ranks, so it may choose an algorithm.
  bool crowded;
  int thread_level = MPI_THREAD_SINGLE;
  std::thread::id main_thread = std::this_thread::get_id();
};

// A plain pointer: a program may call MPI_Finalize from an exit handler, after static objects are gone.
inline World* running_world = nullptr;

inline World& world() { return *running_world; }

[[noreturn]] void abort_job(int code);

}  // namespace berth::mpi
