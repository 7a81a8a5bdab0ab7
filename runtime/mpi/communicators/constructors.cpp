#include "runtime/mpi/communicators/constructors.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "runtime/mpi/api.hpp"
#include "runtime/mpi/collectives/collectives.hpp"

namespace berth::runtime::mpi {
namespace {

// No context is used again, so a late message for a freed communicator can never reach a new one.
Member new_member() {
  if (world().next_context > std::numeric_limits<std::uint32_t>::max() - contexts_per_comm)
    fail(MPI_ERR_INTERN, "no communicator contexts are left");
  return {world().self(), std::exchange(world().next_context, world().next_context + contexts_per_comm)};
}

Comm make_intracomm(Members members) {
  const auto own = std::ranges::find(members, world().self(), &Member::process);
  const auto rank = static_cast<int>(own - members.begin());
  const std::uint32_t context = own->context;
  return {std::move(members), rank, context};
}

Comm make_intercomm(Members local, Members remote) {
  auto side = std::make_shared<Comm>(make_intracomm(std::move(local)));
  return {.peers = std::move(remote), .rank = side->rank, .context = side->context, .local = side};
}

// Only this process's context id is right in the copy. exchange_contexts() fills in the others.
Comm copy_without_contexts(const Comm& comm) {
  Members local = comm.own_side().peers;
  local[static_cast<std::size_t>(comm.rank)] = new_member();
  return comm.is_inter() ? make_intercomm(std::move(local), comm.peers) : make_intracomm(std::move(local));
}

void exchange_contexts(Comm& copy, const Comm& comm, Schedule& schedule) {
  const Data first = raw_data(copy.own_side().peers.data(), sizeof(Member));
  intra::allgather(first, comm.own_side(), schedule);
  if (comm.is_inter())
    inter::allgather(first.block(comm.rank), raw_data(copy.peers.data(), sizeof(Member)), comm, schedule);
}

// Gives a duplicate the topology and the attributes. It is freed again if an attribute's callback fails.
void inherit(const Comm& comm, MPI_Comm& handle) {
  Comm& copy = comm_of(handle);
  copy.topology = comm.topology;
  try {
    comm.attributes.copy_to(comm.handle, copy.attributes);
  } catch (const Failure&) {
    api::comm_free(handle);
    throw;
  }
}

// Returns the group's processes with the context ids that they have in `comm`.
Members members_in(const Group& group, const Comm& comm) {
  const std::vector<int> ranks = ranks_by_process(group_of(comm.peers));
  Members members;
  for (const ProcessId process : group) {
    const int rank = ranks[static_cast<std::size_t>(process)];
    if (rank == MPI_UNDEFINED) fail(MPI_ERR_GROUP, "the group has a process that is not in the communicator");
    members.push_back(comm.peer(rank));
  }
  return members;
}

// What each process contributes to a split.
struct SplitEntry {
  int color;
  int key;
  Member member;
};

Members with_color(std::vector<SplitEntry> entries, int color) {
  std::ranges::stable_sort(entries, {}, &SplitEntry::key);
  Members members;
  for (const SplitEntry& entry : entries) {
    if (entry.color == color) members.push_back(entry.member);
  }
  return members;
}

// The two leaders of MPI_Intercomm_create exchange their groups.
Members exchange_members(const Members& own, int other, const Comm& comm, int tag) {
  Schedule schedule(comm, tag);
  const auto swap = [&](const Data& outgoing, const Data& incoming) {
    schedule.receive(incoming, other, comm);
    schedule.send(outgoing, other, comm);
    schedule.finish();
  };
  std::size_t size = 0;
  swap(bytes_of(own.size()), bytes_of(size));
  Members theirs(size);
  swap(bytes_in(own), bytes_in(theirs));
  return theirs;
}

}  // namespace

Comm private_copy(Comm& comm) {
  Comm copy = copy_without_contexts(comm);
  Schedule schedule(comm);
  exchange_contexts(copy, comm, schedule);
  schedule.finish();
  return copy;
}

std::optional<Comm> split(Comm& comm, int color, int key) {
  const SplitEntry own{color, key, new_member()};
  Members local = with_color(allgather_values(own, comm), color);
  Members remote = comm.is_inter() ? with_color(allgather_remote_values(own, comm), color) : Members{};
  if (color == MPI_UNDEFINED || (comm.is_inter() && remote.empty())) return std::nullopt;
  return comm.is_inter() ? make_intercomm(std::move(local), std::move(remote))
                         : make_intracomm(std::move(local));
}

MPI_Comm handle_for(std::optional<Comm> comm, const Comm& parent) {
  if (!comm) return MPI_COMM_NULL;
  comm->errhandler = parent.errhandler;
  const auto [handle, added] = world().handles.comms.add(std::move(*comm));
  return added.handle = handle;
}

void api::comm_dup(Comm& comm, MPI_Comm& copy) {
  copy = handle_for(private_copy(comm), comm);
  inherit(comm, copy);
}

void api::comm_dup_with_info(Comm& comm, const Info& /*hints*/, MPI_Comm& copy) { comm_dup(comm, copy); }

void api::comm_idup(Comm& comm, MPI_Comm& copy, MPI_Request& request) {
  auto schedule = std::make_unique<NonblockingSchedule>(comm);
  copy = handle_for(copy_without_contexts(comm), comm);
  inherit(comm, copy);
  exchange_contexts(comm_of(copy), comm, *schedule);
  request = start(std::move(schedule));
}

// Ranks of an intracommunicator may give different groups, if those do not overlap.
void api::comm_create(Comm& comm, const Group& group, MPI_Comm& made) {
  members_in(group, comm.own_side());
  const int rank = rank_in(group, world().self());
  const int color = rank == MPI_UNDEFINED ? MPI_UNDEFINED : comm.is_inter() ? 0 : group.front();
  made = handle_for(split(comm, color, rank), comm);
}

void api::comm_create_group(Comm& comm, const Group& group, int tag, MPI_Comm& made) {
  Members members = members_in(group, checked_intra(comm));
  made = MPI_COMM_NULL;
  if (rank_in(group, world().self()) == MPI_UNDEFINED) return;
  const Comm part = make_intracomm(std::move(members));
  Comm copy = copy_without_contexts(part);
  Schedule schedule(comm, tag);
  exchange_contexts(copy, part, schedule);
  schedule.finish();
  made = handle_for(std::move(copy), comm);
}

void api::comm_split(Comm& comm, int color, int key, MPI_Comm& made) {
  if (color < 0 && color != MPI_UNDEFINED) reject(MPI_ERR_ARG, "the color", color, "which is negative");
  made = handle_for(split(comm, color, key), comm);
}

// The split is by node name as well as by machine, so that a virtual cluster behaves like a real one.
void api::comm_split_type(Comm& comm, int type, int key, const Info& /*hints*/, MPI_Comm& made) {
  if (type != MPI_COMM_TYPE_SHARED && type != MPI_UNDEFINED) {
    reject(MPI_ERR_UNSUPPORTED_OPERATION, "the split type", type,
           "and only MPI_COMM_TYPE_SHARED is supported");
  }
  struct Location {
    ProcessId process;
    ProcessId machine;
    std::array<char, MPI_MAX_PROCESSOR_NAME> name;
  };
  Location own{world().self(), world().machines.here.front(), {}};
  copy_text(node_name(), own.name.data(), own.name.size());
  std::vector<Location> locations = allgather_values(own, comm);
  if (comm.is_inter()) std::ranges::copy(allgather_remote_values(own, comm), std::back_inserter(locations));
  ProcessId first_here = own.process;
  for (const Location& location : locations) {
    if (location.machine == own.machine && location.name == own.name)
      first_here = std::min(first_here, location.process);
  }
  comm_split(comm, type == MPI_UNDEFINED ? MPI_UNDEFINED : first_here, key, made);
}

void api::intercomm_create(Comm& comm, int leader, MPI_Comm peer_comm, int remote_leader, int tag,
                           MPI_Comm& made) {
  if (!is_rank(leader, checked_intra(comm)))
    reject(MPI_ERR_RANK, "the local leader", leader, "outside the communicator");
  if (comm.rank == leader && !is_rank(remote_leader, comm_of(peer_comm)))
    reject(MPI_ERR_RANK, "the remote leader", remote_leader, "outside the peer communicator");
  Members local = allgather_values(new_member(), comm);
  Members remote =
      comm.rank == leader ? exchange_members(local, remote_leader, comm_of(peer_comm), tag) : Members{};
  remote.resize(bcast_value(remote.size(), leader, comm));
  Schedule schedule(comm);
  intra::bcast(bytes_in(remote), leader, comm, schedule);
  schedule.finish();
  const std::vector<int> ranks = ranks_by_process(group_of(local));
  for (const Member& member : remote) {
    if (ranks[static_cast<std::size_t>(member.process)] != MPI_UNDEFINED)
      fail(MPI_ERR_COMM, "the two groups have a process in common");
  }
  made = handle_for(make_intercomm(std::move(local), std::move(remote)), comm);
}

void api::intercomm_merge(Comm& comm, bool high, MPI_Comm& made) {
  if (!comm.is_inter()) fail(MPI_ERR_COMM, "it is not an intercommunicator");
  const SplitEntry own{0, high ? 1 : 0, new_member()};
  std::vector<SplitEntry> first = allgather_values(own, comm);
  std::vector<SplitEntry> second = allgather_remote_values(own, comm);
  // This order holds if both sides give the same flag.
  if (second.front().member.process < first.front().member.process) std::swap(first, second);
  first.insert(first.end(), second.begin(), second.end());
  made = handle_for(make_intracomm(with_color(std::move(first), 0)), comm);
}

}  // namespace berth::runtime::mpi
