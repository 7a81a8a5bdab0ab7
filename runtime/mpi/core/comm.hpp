#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runtime/mpi/core/attributes.hpp"
#include "runtime/mpi/messages/transfer.hpp"
#include "runtime/transport/shm/collective_region.hpp"

namespace berth::mpi {

// The process of each rank.
using Group = std::vector<ProcessId>;

// MPI_UNDEFINED if it is no member.
int rank_in(const Group& group, ProcessId process);
// Each process's rank in the group, or MPI_UNDEFINED.
std::vector<int> ranks_by_process(const Group& group);
// MPI_IDENT, MPI_SIMILAR or MPI_UNEQUAL.
int compare(const Group& a, const Group& b);
MPI_Group handle_for(Group group);

// Each process picks the context in which it receives a communicator's messages. So communicators can be
// made at the same time, by threads or without blocking, and need no agreement.
struct Member {
  ProcessId process;
  std::uint32_t context;
};
using Members = std::vector<Member>;

Group group_of(const Members& members);

struct Tiers;
struct Topology;

struct Comm {
  // Those that its ranks name: of an intercommunicator, the remote group.
  Members peers;
  int rank = 0;
  // This process's.
  std::uint32_t context = 0;
  MPI_Comm handle = MPI_COMM_NULL;
  MPI_Errhandler errhandler = MPI_ERRORS_ARE_FATAL;
  // Only an intercommunicator has one: its local group, for collectives, with the same contexts.
  std::shared_ptr<Comm> local;
  std::shared_ptr<const Topology> topology;
  std::string name;
  Attributes attributes;
  // Collectives so far.
  std::uint32_t collectives = 0;
  // Both are worked out at the first collective that could use them. The board may be null.
  mutable std::shared_ptr<const Tiers> tiers;
  mutable std::optional<std::shared_ptr<shm::Board>> board;

  int size() const { return static_cast<int>(peers.size()); }
  bool is_inter() const { return local != nullptr; }
  const Comm& own_side() const { return local ? *local : *this; }
  const Member& peer(int other) const { return peers[static_cast<std::size_t>(other)]; }

  // `other` may be MPI_PROC_NULL, and for a receive MPI_ANY_SOURCE.
  Envelope to(int other, int tag) const {
    if (other < 0) return {other, {}};
    return {peer(other).process, {peer(other).context, rank, tag}};
  }
  Envelope from(int other, int tag) const {
    return {other < 0 ? other : peer(other).process, {context, 0, tag}};
  }
};

// These are collective. The result has no handle, attributes or topology, and its errors are fatal.
Comm private_copy(Comm& comm);
// Nothing for MPI_UNDEFINED.
std::optional<Comm> split(Comm& comm, int color, int key);

// Gives it a handle, and the parent's error handler.
MPI_Comm handle_for(std::optional<Comm> comm, const Comm& parent);

}  // namespace berth::mpi
