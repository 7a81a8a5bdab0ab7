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
  // The function is null for a predefined operation.
  MPI_User_function* function = nullptr;
  MPI_Op predefined = MPI_OP_NULL;
  bool commutative = true;
};

// What an MPI_Message stands for: a message that MPI_Mprobe has taken out of the matching.
struct MatchedMessage {
  std::unique_ptr<UnexpectedMessage> message;
  MPI_Comm comm;
};

// The objects that the program names by handles, other than datatypes. The numbers are those of MPICH's ABI.
// The predefined objects come first in their tables, so the World must add them in the order of their
// handles.
struct Handles {
  HandleTable<Comm, MPI_COMM_WORLD> comms;
  HandleTable<Group, MPI_GROUP_EMPTY> groups;
  HandleTable<Op, MPI_MAX> ops;
  HandleTable<Info, MPI_INFO_ENV> infos;
  HandleTable<MatchedMessage, 0xb0000000> messages;
  HandleTable<std::shared_ptr<Window>, 0xa0000000> windows;
  HandleTable<std::shared_ptr<File>, 1> files;
  HandleTable<Request, 0xac000000> requests;
};

}  // namespace berth::runtime::mpi
