#pragma once

#include <mpi.h>

#include <cstdint>
#include <vector>

#include "runtime/transport/packet.hpp"

namespace berth::runtime::mpi {

// The process that has each rank.
using Group = std::vector<ProcessId>;

// A process in a communicator. Each process picks the context id under which it receives that communicator's
// messages, and its peers remember it. So the processes need not agree on one id, and communicators can be
// made at the same time, by threads or by MPI_Comm_idup.
struct Member {
  ProcessId process;
  std::uint32_t context;
};
using Members = std::vector<Member>;

Group group_of(const Members& members);

// Returns MPI_UNDEFINED if the process is not in the group.
int rank_in(const Group& group, ProcessId process);
// Returns rank_in() for every process of the job.
std::vector<int> ranks_by_process(const Group& group);
// Returns the members of `group` that are in `other`, or those that are not.
Group filtered(const Group& group, const Group& other, bool in_other);
// Returns MPI_IDENT, MPI_SIMILAR or MPI_UNEQUAL.
int compare(const Group& a, const Group& b);

// Makes a new object, which the program must free.
MPI_Group handle_for(Group group);

}  // namespace berth::runtime::mpi
