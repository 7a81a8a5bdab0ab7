#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "runtime/mpi/core/attributes.hpp"
#include "runtime/mpi/core/group.hpp"
#include "runtime/mpi/core/info.hpp"
#include "runtime/mpi/core/send_buffer.hpp"
#include "runtime/mpi/messages/envelope.hpp"
#include "runtime/transport/shm/collective_region.hpp"

namespace berth::runtime::mpi {

struct Hierarchy;
struct Topology;

// A communicator, as one of its processes sees it.
struct Comm {
  // The processes that its ranks name. For an intercommunicator that is the remote group.
  Members peers;
  // This process's rank, and the context id under which it receives.
  int rank = 0;
  std::uint32_t context = 0;
  MPI_Comm handle = MPI_COMM_NULL;
  MPI_Errhandler errhandler = MPI_ERRORS_ARE_FATAL;
  // An intercommunicator's local group, as an intracommunicator with the same context ids. Collectives use
  // it.
  std::shared_ptr<Comm> local;
  std::shared_ptr<const Topology> topology;
  std::string name;
  Attributes attributes;
  // The session that its group came from, if any.
  MPI_Session session = MPI_SESSION_NULL;
  // The hints that the program has set, of those that the library knows.
  Info hints;
  SendBuffer send_buffer;
  // How many collectives have been started. The count is the tag of the next one's messages. The nonblocking
  // ones are counted apart, as in other MPIs, since some programs order them differently among the blocking
  // ones.
  std::uint32_t collectives = 0;
  std::uint32_t nonblocking_collectives = 0;
  // These two are set by the first collective that could use them. The region is then null if the
  // communicator cannot have one.
  mutable std::shared_ptr<const Hierarchy> hierarchy;
  mutable std::optional<std::shared_ptr<shm::CollectiveRegion>> region;
  // The trees of collectives by messages, by their roots.
  mutable std::map<int, shm::LocalityTree> locality_trees;

  int size() const { return static_cast<int>(peers.size()); }
  bool is_inter() const { return local != nullptr; }
  // Whether this process is the root of a collective that it was given `root` for.
  bool is_root(int root) const { return root == (is_inter() ? MPI_ROOT : rank); }
  // The group that this process is in, as an intracommunicator.
  const Comm& own_side() const { return local ? *local : *this; }
  // The rank that is that many places further round a ring of all ranks. The distance may be negative, down
  // to minus the size.
  int rank_at(int distance) const { return (rank + size() + distance) % size(); }
  const Member& peer(int other) const { return peers[static_cast<std::size_t>(other)]; }

  // The envelopes of a send and of a receive. `other` may be MPI_PROC_NULL, and in a receive MPI_ANY_SOURCE.
  Envelope to(int other, int tag) const {
    if (other < 0) return {other, {}};
    return {peer(other).process, {peer(other).context, rank, tag}};
  }
  Envelope from(int other, int tag) const {
    return {other < 0 ? other : peer(other).process, {context, 0, tag}};
  }
};

}  // namespace berth::runtime::mpi
