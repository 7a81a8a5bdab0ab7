#include "runtime/mpi/communicators/join_groups.hpp"

#include <algorithm>
#include <cstring>

#include "runtime/mpi/api.hpp"
#include "runtime/mpi/collectives/agreement.hpp"
#include "runtime/mpi/communicators/constructors.hpp"

namespace berth::runtime::mpi {
namespace {

// A Member in a form that means the same in every job.
struct NamedMember {
  ProcessName name;
  std::uint64_t context;
};

// Gives the leader's list to the other group, and returns that group's list on every rank.
template <class Value>
std::vector<Value> swap_lists(const std::vector<Value>& own, Comm& comm, int leader,
                              const LeaderExchange& exchange) {
  std::vector<Value> theirs;
  on_all_ranks(comm, [&] {
    if (comm.rank != leader) return;
    const std::vector<std::byte> bytes = exchange(bytes_in(own));
    if (bytes.size() < sizeof(Value)) fail(MPI_ERR_OTHER, "the other leader has sent no group");
    theirs.resize(bytes.size() / sizeof(Value));
    std::memcpy(theirs.data(), bytes.data(), theirs.size() * sizeof(Value));
  });
  theirs.resize(bcast_value(theirs.size(), leader, comm));
  Schedule schedule(comm);
  intra::bcast(bytes_in(theirs), leader, comm, schedule);
  schedule.finish();
  return theirs;
}

std::vector<std::byte> exchange_messages(const Data& outgoing, int other, const Comm& comm, int tag) {
  Schedule schedule(comm, tag);
  const auto swap = [&](const Data& sent, const Data& received) {
    schedule.receive(received, other, comm);
    schedule.send(sent, other, comm);
    schedule.finish();
  };
  std::size_t size = 0;
  swap(bytes_of(outgoing.size()), bytes_of(size));
  std::vector<std::byte> incoming(size);
  swap(outgoing, bytes_in(incoming));
  return incoming;
}

void check_leader(int leader, std::size_t size, const char* which) {
  if (static_cast<std::size_t>(leader) >= size) reject(MPI_ERR_RANK, which, leader, "outside its group");
}

}  // namespace

Comm join_groups(Comm& local, int leader, const LeaderExchange& exchange) {
  const ProcessName self = world().transports().name_of(world().self());
  const std::vector<NamedMember> ours = allgather_values(NamedMember{self, new_member().context}, local);
  const std::vector<NamedMember> theirs = swap_lists(ours, local, leader, exchange);

  // Processes of one job reach each other already, and then none needs to listen on a socket.
  const auto is_in_own_job = [&](const NamedMember& member) { return member.name.job == self.job; };
  std::vector<Contact> contacts;
  if (!std::ranges::all_of(ours, is_in_own_job) || !std::ranges::all_of(theirs, is_in_own_job)) {
    contacts = swap_lists(allgather_values(world().progress.open_sockets().own_contact(), local), local,
                          leader, exchange);
  }

  Members local_members = local.peers;
  for (std::size_t rank = 0; rank < ours.size(); ++rank)
    local_members[rank].context = static_cast<std::uint32_t>(ours[rank].context);
  Members remote_members;
  for (std::size_t rank = 0; rank < theirs.size(); ++rank) {
    const ProcessId process = is_in_own_job(theirs[rank])
                                  ? static_cast<ProcessId>(theirs[rank].name.rank)
                                  : world().transports().sockets()->connect(contacts.at(rank));
    remote_members.push_back({process, static_cast<std::uint32_t>(theirs[rank].context)});
  }
  if (!filtered(group_of(remote_members), group_of(local_members), true).empty())
    fail(MPI_ERR_COMM, "the two groups have a process in common");
  return make_intercomm(std::move(local_members), std::move(remote_members));
}

void api::intercomm_create(Comm& comm, int leader, MPI_Comm peer_comm, int remote_leader, int tag,
                           MPI_Comm& made) {
  check_leader(leader, checked_intra(comm).peers.size(), "the local leader");
  const auto exchange = [&](const Data& outgoing) {
    check_leader(remote_leader, comm_of(peer_comm).peers.size(), "the remote leader");
    return exchange_messages(outgoing, remote_leader, comm_of(peer_comm), tag);
  };
  made = handle_for(join_groups(comm, leader, exchange), comm);
}

void api::intercomm_create_from_groups(const Group& local, int leader, const Group& remote, int remote_leader,
                                       std::string_view string_tag, const Info& hints,
                                       MPI_Errhandler errhandler, MPI_Comm& made) {
  const Comm model{.errhandler = checked_handler(errhandler, ObjectKind::comm), .session = local.session};
  made = MPI_COMM_NULL;
  if (local.empty()) return;
  check_leader(leader, local.size(), "the local leader");
  const int tag = tag_for(string_tag);
  Comm comm = tagged_copy(comm_for_tagged_collectives(local), tag);
  // The remote group matters only on the leader.
  const auto exchange = [&](const Data& outgoing) {
    check_leader(remote_leader, remote.size(), "the remote leader");
    const Group leaders{world().self(), remote[static_cast<std::size_t>(remote_leader)]};
    return exchange_messages(outgoing, 1, comm_for_tagged_collectives(leaders), tag);
  };
  made = handle_for(join_groups(comm, leader, exchange), model);
  comm_set_info(comm_of(made), hints);
}

}  // namespace berth::runtime::mpi
