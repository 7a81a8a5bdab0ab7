#pragma once

#include <memory>

#include "runtime/mpi/common/handle_table.hpp"
#include "runtime/mpi/core/comm.hpp"
#include "runtime/mpi/core/info.hpp"
#include "runtime/mpi/core/request.hpp"
#include "runtime/mpi/messages/matcher.hpp"

namespace berth::runtime::mpi {

struct File;
struct Window;

// A reduction operation.
struct Op {
  // A predefined operation has no function.
  UserFunction function{};
  MPI_Op predefined = MPI_OP_NULL;
  bool commutative = true;
};

// What an MPI_Message stands for: a message that MPI_Mprobe has taken out of the matching.
struct MatchedMessage {
  std::unique_ptr<UnexpectedMessage> message;
  MPI_Comm comm;
};

struct Session {
  MPI_Session handle = MPI_SESSION_NULL;
  MPI_Errhandler errhandler = MPI_ERRORS_ARE_FATAL;
  // What MPI_Session_get_info reports.
  Info hints;
  SendBuffer send_buffer;
};

// The objects that the program names by handles, other than datatypes and those in lasting_objects.hpp. The
// numbers are those of MPICH's ABI. The predefined objects come first in their tables, so the World must add
// them in the order of their handles.
struct Handles {
  HandleTable<Comm, MPI_COMM_WORLD> comms;
  HandleTable<Group, MPI_GROUP_EMPTY> groups;
  HandleTable<Op, MPI_MAX> ops;
  HandleTable<MatchedMessage, MPI_Message{0xb0000000}> messages;
  HandleTable<std::shared_ptr<Window>, MPI_Win{0xa0000000}> windows;
  HandleTable<std::shared_ptr<File>, MPI_File{0x10000000}> files;
  HandleTable<Session, MPI_Session{0xb8000000}> sessions;
  HandleTable<Request, MPI_Request{0xac000000}> requests;
};

}  // namespace berth::runtime::mpi
