#include "runtime/mpi/processes/ports.hpp"

#include <fcntl.h>

#include <chrono>
#include <cinttypes>
#include <cstdio>
#include <cstring>
#include <exception>
#include <map>

#include "base/whole_number.hpp"
#include "runtime/mpi/api.hpp"
#include "runtime/mpi/collectives/agreement.hpp"
#include "runtime/mpi/communicators/constructors.hpp"
#include "runtime/mpi/communicators/join_groups.hpp"
#include "runtime/support/host_name.hpp"

namespace berth::runtime::mpi {
namespace {

// A list of a million contacts is shorter.
constexpr std::size_t max_list_bytes = std::size_t{256} << 20;

using OpenPorts = std::map<std::string, std::shared_ptr<tcp::GuardedListener>, std::less<>>;

// The table is never destroyed, because a program may close a port from an exit handler.
OpenPorts& open_ports() {
  static auto* const ports = new OpenPorts;
  return *ports;
}

OpenPorts::iterator find_port(std::string_view name) {
  const auto port = open_ports().find(name);
  if (port == open_ports().end()) fail(MPI_ERR_PORT, "this process has no open port of that name");
  return port;
}

// Serves all other communication until `met()` is true. Another thread may be the one that calls `met()`, so
// an exception is carried back to this one.
void await_other_job(const std::function<bool()>& met) {
  const SocketChannel::WaitForOtherJob wait(world().progress.open_sockets());
  std::exception_ptr failure;
  const auto is_over = [&] {
    try {
      return met();
    } catch (const std::exception&) {
      failure = std::current_exception();
      return true;
    }
  };
  world().progress.wait_until(is_over, [] { return "another job"; });
  if (failure) std::rethrow_exception(failure);
}

std::vector<std::byte> exchange_frames(tcp::FrameStream& stream, const Data& outgoing,
                                       const std::function<void()>& check) {
  outgoing.pack(0, stream.append(outgoing.size()), outgoing.size());
  std::optional<std::vector<std::byte>> incoming;
  await_other_job([&] {
    stream.flush();
    if (const auto frame = incoming ? std::nullopt : stream.receive(max_list_bytes))
      incoming.emplace(frame->begin(), frame->end());
    if (incoming && stream.unsent() == 0) return true;
    if (stream.is_broken()) fail(MPI_ERR_PORT, "the other side has closed the port or the connection");
    check();
    return false;
  });
  return std::move(*incoming);
}

// Each root opens a lasting connection to the other, whose end shows the death of its job. Neither goes on
// before it has heard that the other has done so, or a job that died in between would be waited for without
// end.
void watch_other_root(tcp::FrameStream& stream, const Comm& joined) {
  const auto swap_ranks = [&] {
    const std::vector<std::byte> bytes = exchange_frames(stream, bytes_of(joined.rank), [] {});
    int rank = -1;
    if (bytes.size() == sizeof rank) std::memcpy(&rank, bytes.data(), sizeof rank);
    return checked_rank(rank, joined);
  };
  const ProcessId other = joined.peer(swap_ranks()).process;
  if (world().transports().is_in_other_job(other)) world().transports().sockets()->open_connection(other);
  swap_ranks();
}

// Returns a function that throws once the seconds of the hint `timeout` have passed. Without the hint,
// `seconds` is the limit, if there is one.
std::function<void()> timeout_check(const Info& hints, std::optional<unsigned> seconds) {
  if (const auto text = hints.get("timeout")) {
    seconds = whole_number_in<unsigned>(*text);
    if (!seconds)
      throw Failure(MPI_ERR_INFO_VALUE, "the hint timeout is " + std::string(*text) + ", not whole seconds");
  }
  if (!seconds) return [] {};
  return [deadline = std::chrono::steady_clock::now() + std::chrono::seconds(*seconds)] {
    if (std::chrono::steady_clock::now() > deadline)
      fail(MPI_ERR_PORT, "the other side did not come in time");
  };
}

std::string_view given_port(const char* name) {
  return &found(name, MPI_ERR_PORT, "the port's name is a null pointer");
}

}  // namespace

std::string port_name_of(const tcp::GuardedListener& port) {
  std::array<char, 48> rest{};
  std::snprintf(rest.data(), rest.size(), ":%hu:%016" PRIx64 "%016" PRIx64, port.port(),
                port.secret().words[0], port.secret().words[1]);
  return host_name() + rest.data();
}

tcp::FrameStream await_caller(tcp::GuardedListener& port, const std::function<void()>& check) {
  std::optional<tcp::FrameStream> caller;
  await_other_job([&] {
    caller = port.accept();
    // A caller that has given up while it waited must not use up this accept.
    if (caller && caller->has_hung_up()) caller.reset();
    if (!caller) check();
    return caller.has_value();
  });
  return std::move(*caller);
}

tcp::FrameStream call_port(std::string_view name) {
  const std::size_t colon = std::min(name.find(':'), name.size());
  std::uint16_t number = 0;
  Secret secret{};
  auto& [high, low] = secret.words;
  if (std::sscanf(std::string(name.substr(colon)).c_str(), ":%hu:%16" SCNx64 "%16" SCNx64, &number, &high,
                  &low) != 3)
    fail(MPI_ERR_PORT, "the name is not one that MPI_Open_port gives");
  try {
    return tcp::call(std::string(name.substr(0, colon)), number, secret);
  } catch (const std::runtime_error& failure) {
    throw Failure(MPI_ERR_PORT, failure.what());
  }
}

MPI_Comm connect_groups(Comm& comm, int root, const std::function<tcp::FrameStream()>& open,
                        const std::function<void()>& check) {
  checked_intra(comm);
  std::optional<tcp::FrameStream> stream;
  const auto exchange = [&](const Data& outgoing) {
    if (stream) return exchange_frames(*stream, outgoing, [] {});
    return exchange_frames(stream.emplace(open()), outgoing, check);
  };
  Comm joined = join_groups(comm, root, exchange);
  on_all_ranks(comm, [&] {
    if (comm.rank == root) watch_other_root(*stream, joined);
  });
  return handle_for(std::move(joined), comm);
}

void await_sends_to_other_jobs() {
  await_abandoned_sends([](const Request& request) {
    return world().transports().is_in_other_job(request.transfer.envelope.peer);
  });
}

void api::open_port(const Info& /*none applies*/, TextBuffer name) {
  auto port = std::make_shared<tcp::GuardedListener>();
  copy_text(port_name_of(*port), name);
  open_ports().emplace(name.text, std::move(port));
}

void api::close_port(std::string_view name) { open_ports().erase(find_port(name)); }

void api::comm_accept(const char* name, MPI_Info hints, int root, Comm& comm, MPI_Comm& made) {
  made = MPI_COMM_NULL;
  made = connect_groups(comm, root, [&] {
    // Another thread may close the port meanwhile.
    const std::shared_ptr port = find_port(given_port(name))->second;
    return await_caller(*port, timeout_check(hints_of(hints), std::nullopt));
  });
}

void api::comm_connect(const char* name, MPI_Info hints, int root, Comm& comm, MPI_Comm& made) {
  made = MPI_COMM_NULL;
  std::function<void()> check;
  const auto open = [&] {
    // The standard has a connection time out if nobody accepts it.
    check = timeout_check(hints_of(hints), 600);
    return call_port(given_port(name));
  };
  made = connect_groups(comm, root, open, [&] { check(); });
}

void api::comm_join(int socket, MPI_Comm& made) {
  made = MPI_COMM_NULL;
  // Other threads may be joining too, so this cannot make its collectives on MPI_COMM_SELF.
  Comm self = make_intracomm({new_member()});
  self.errhandler = comm_of(MPI_COMM_SELF).errhandler;
  made = connect_groups(self, 0, [&] {
    Descriptor copy(::fcntl(socket, F_DUPFD_CLOEXEC, 0));
    if (!copy) reject(MPI_ERR_ARG, "the descriptor", socket, "which is not open");
    return tcp::FrameStream(std::move(copy));
  });
}

void api::comm_disconnect(MPI_Comm& handle) {
  Comm& comm = comm_of(handle);
  if (handle == MPI_COMM_WORLD || handle == MPI_COMM_SELF)
    fail(MPI_ERR_COMM, "a predefined communicator cannot be disconnected");
  await_abandoned_sends([&](const Request& request) { return request.comm == handle; });
  barrier(comm);
  Group leaving = group_of(comm.peers);
  if (comm.is_inter()) std::ranges::copy(group_of(comm.local->peers), std::back_inserter(leaving));
  comm_free(handle);
  std::erase_if(leaving, [](ProcessId process) { return !world().transports().is_in_other_job(process); });
  if (leaving.empty()) return;
  world().handles.comms.for_each([&](const Comm& other) {
    leaving =
        filtered(filtered(leaving, group_of(other.peers), false), group_of(other.own_side().peers), false);
  });
  for (const ProcessId process : leaving) world().transports().sockets()->disconnect(process);
  world().progress.flush();
}

}  // namespace berth::runtime::mpi
