#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "runtime/mpi/common/types.hpp"
#include "runtime/transport/packet.hpp"

namespace berth::runtime::mpi {

// The process that has each rank.
struct Group : std::vector<ProcessId> {
  using vector::vector;

  // The session that the group came from, if any.
  MPI_Session session = MPI_SESSION_NULL;
};

// The groups that a session can ask for by name.
inline constexpr std::array<std::string_view, 2> process_set_names = {"mpi://WORLD", "mpi://SELF"};
Group process_set(std::string_view name);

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
// Returns rank_in() for every process that this one knows.
std::vector<int> ranks_by_process(const Group& group);
// Returns the members of `group` that are in `other`, or those that are not.
Group filtered(const Group& group, const Group& other, bool in_other);
// Returns MPI_IDENT, MPI_SIMILAR or MPI_UNEQUAL.
int compare(const Group& a, const Group& b);

// Makes a new object, which the program must free.
MPI_Group handle_for(Group group, MPI_Session session);

}  // namespace berth::runtime::mpi
