#include "runtime/mpi/communicators/constructors.hpp"

#include <algorithm>
#include <cstddef>
#include <limits>

#include "runtime/mpi/api.hpp"
#include "runtime/mpi/collectives/collectives.hpp"

namespace berth::runtime::mpi {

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

namespace {

// Only this process's context id is right in the copy. exchange_contexts() fills in the others.
Comm copy_without_contexts(const Comm& comm) {
  Members local = comm.own_side().peers;
  local[static_cast<std::size_t>(comm.rank)] = new_member();
  return comm.is_inter() ? make_intercomm(std::move(local), comm.peers) : make_intracomm(std::move(local));
}

// Returns the context id in the first member, with a type whose extent leads to that of the next. The
// ProcessIds in between must not be sent, because they differ between jobs.
Data first_context_in(const Members& members) {
  static const Datatype* const type = [] {
    auto made = compose({{.displacement = offsetof(Member, context), .type = &datatype_of(MPI_UINT32_T)}});
    set_bounds(*made, 0, sizeof(Member));
    return made.detach();
  }();
  return {address_of(members.data()), 1, type};
}

void exchange_contexts(Comm& copy, const Comm& comm, Schedule& schedule) {
  const Data first = first_context_in(copy.own_side().peers);
  intra::allgather(first.block(comm.rank), first, comm.own_side(), schedule);
  if (comm.is_inter()) inter::allgather(first.block(comm.rank), first_context_in(copy.peers), comm, schedule);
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

// The ProcessIds that came with the entries may be another job's, so they are taken from `senders`.
std::vector<SplitEntry> from(const Members& senders, std::vector<SplitEntry> entries) {
  for (std::size_t rank = 0; rank < entries.size(); ++rank)
    entries[rank].member.process = senders[rank].process;
  return entries;
}

std::vector<SplitEntry> local_entries(const SplitEntry& own, Comm& comm) {
  return from(comm.own_side().peers, allgather_values(own, comm));
}

std::vector<SplitEntry> remote_entries(const SplitEntry& own, Comm& comm) {
  return from(comm.peers, allgather_remote_values(own, comm));
}

Members with_color(std::vector<SplitEntry> entries, int color) {
  std::ranges::stable_sort(entries, {}, &SplitEntry::key);
  Members members;
  for (const SplitEntry& entry : entries) {
    if (entry.color == color) members.push_back(entry.member);
  }
  return members;
}

}  // namespace

Comm comm_for_tagged_collectives(const Group& group) {
  if (rank_in(group, world().self()) == MPI_UNDEFINED)
    fail(MPI_ERR_GROUP, "this process is not in the group");
  Members members;
  for (const ProcessId process : group) members.push_back({process, context_for_groups});
  return make_intracomm(std::move(members));
}

int tag_for(std::string_view string_tag) {
  return static_cast<int>(std::hash<std::string_view>{}(string_tag) % std::numeric_limits<int>::max());
}

Comm tagged_copy(const Comm& comm, int tag) {
  Comm copy = copy_without_contexts(comm);
  Schedule schedule(comm, tag);
  exchange_contexts(copy, comm, schedule);
  schedule.finish();
  return copy;
}

Comm private_copy(Comm& comm) {
  Comm copy = copy_without_contexts(comm);
  copy.session = comm.session;
  Schedule schedule(comm);
  exchange_contexts(copy, comm, schedule);
  schedule.finish();
  return copy;
}

std::optional<Comm> split(Comm& comm, int color, int key) {
  const SplitEntry own{color, key, new_member()};
  Members local = with_color(local_entries(own, comm), color);
  Members remote = comm.is_inter() ? with_color(remote_entries(own, comm), color) : Members{};
  if (color == MPI_UNDEFINED || (comm.is_inter() && remote.empty())) return std::nullopt;
  return comm.is_inter() ? make_intercomm(std::move(local), std::move(remote))
                         : make_intracomm(std::move(local));
}

MPI_Comm handle_for(std::optional<Comm> comm, const Comm& parent) {
  if (!comm) return MPI_COMM_NULL;
  comm->errhandler = parent.errhandler;
  comm->session = parent.session;
  const auto [handle, added] = world().handles.comms.add(std::move(*comm));
  return added.handle = handle;
}

void api::comm_dup(Comm& comm, MPI_Comm& copy) {
  copy = handle_for(private_copy(comm), comm);
  inherit(comm, copy);
}

void api::comm_dup_with_info(Comm& comm, const Info& hints, MPI_Comm& copy) {
  comm_dup(comm, copy);
  comm_set_info(comm_of(copy), hints);
}

void api::comm_idup(Comm& comm, MPI_Comm& copy, MPI_Request& request) {
  auto schedule = std::make_unique<NonblockingSchedule>(comm);
  copy = handle_for(copy_without_contexts(comm), comm);
  inherit(comm, copy);
  exchange_contexts(comm_of(copy), comm, *schedule);
  request = start(std::move(schedule));
}

void api::comm_idup_with_info(Comm& comm, const Info& hints, MPI_Comm& copy, MPI_Request& request) {
  comm_idup(comm, copy, request);
  comm_set_info(comm_of(copy), hints);
}

// Ranks of an intracommunicator may give different groups, if those do not overlap.
void api::comm_create(Comm& comm, const Group& group, MPI_Comm& made) {
  members_in(group, comm.own_side());
  const int rank = rank_in(group, world().self());
  const int color = rank == MPI_UNDEFINED ? MPI_UNDEFINED
                    : comm.is_inter()     ? 0
                                          : rank_in(group_of(comm.peers), group.front());
  made = handle_for(split(comm, color, rank), comm);
}

void api::comm_create_group(Comm& comm, const Group& group, int tag, MPI_Comm& made) {
  Members members = members_in(group, checked_intra(comm));
  made = MPI_COMM_NULL;
  if (rank_in(group, world().self()) == MPI_UNDEFINED) return;
  Comm part = make_intracomm(std::move(members));
  part.handle = comm.handle;
  made = handle_for(tagged_copy(part, tag), comm);
}

void api::comm_create_from_group(const Group& group, std::string_view string_tag, const Info& hints,
                                 MPI_Errhandler errhandler, MPI_Comm& made) {
  const Comm model{.errhandler = checked_handler(errhandler, ObjectKind::comm), .session = group.session};
  made = MPI_COMM_NULL;
  if (group.empty()) return;
  made = handle_for(tagged_copy(comm_for_tagged_collectives(group), tag_for(string_tag)), model);
  comm_set_info(comm_of(made), hints);
}

void api::comm_split(Comm& comm, int color, int key, MPI_Comm& made) {
  if (color < 0 && color != MPI_UNDEFINED) reject(MPI_ERR_ARG, "the color", color, "which is negative");
  made = handle_for(split(comm, color, key), comm);
}

void api::intercomm_merge(Comm& comm, bool high, MPI_Comm& made) {
  if (!comm.is_inter()) fail(MPI_ERR_COMM, "it is not an intercommunicator");
  const SplitEntry own{0, high ? 1 : 0, new_member()};
  std::vector<SplitEntry> first = local_entries(own, comm);
  std::vector<SplitEntry> second = remote_entries(own, comm);
  // This order holds if both sides give the same flag.
  const Transports& transports = world().transports();
  if (transports.name_of(second.front().member.process) < transports.name_of(first.front().member.process))
    std::swap(first, second);
  first.insert(first.end(), second.begin(), second.end());
  made = handle_for(make_intracomm(with_color(std::move(first), 0)), comm);
}

}  // namespace berth::runtime::mpi
