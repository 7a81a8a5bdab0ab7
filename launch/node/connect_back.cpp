#include "launch/node/connect_back.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "base/error.hpp"
#include "base/process.hpp"
#include "base/process_tree.hpp"
#include "base/tcp.hpp"
#include "launch/protocol/secret.hpp"
#include "tempdirs/shared_memory.hpp"

namespace berth::launch {
namespace {

// When many unknown peers connect, mpirun drops those that have not sent a secret yet. That can hit a real
// node too, so it tries several times.
Fd connect_to_mpirun(const std::string& address, const std::string& secret, std::optional<Seconds> timeout) {
  constexpr int most_attempts = 5;
  for (int attempt = 0; attempt < most_attempts; ++attempt) {
    Fd connection = connect_to(address, timeout);
    char first = 0;
    if (::send(connection.get(), secret.data(), secret.size(), MSG_NOSIGNAL) == std::ssize(secret) &&
        ::recv(connection.get(), &first, 1, MSG_PEEK) == 1) {
      return connection;
    }
  }
  throw Error("mpirun does not accept this node's secret.");
}

// The relay is not the launcher's child, because the launcher kills all of those when its own ranks are done.
std::optional<ProcessIdentity> start_relay(const std::string& subtree) {
  if (subtree.empty()) return std::nullopt;
  const Fd input = memory_file(subtree);
  return identify(spawn({.arguments = {berth_program(), "agent", "die-with-parent",
                                       std::to_string(::getpid()), berth_program(), "agent", "relay"},
                         .descriptors = {input.get(), 1, 2}}));
}

}  // namespace

void connect_back(const std::string& address, const std::string& secrets, const std::string& subtree,
                  std::optional<Seconds> timeout) {
  if (secrets.size() < secret_length)
    throw Error("standard input holds no secret.", "mpirun writes it there.");
  if (secrets.size() > secret_length) {
    const Fd input = connect_to_mpirun(address, secrets.substr(secret_length), timeout);
    read_up_to(input.get(), 1, "mpirun's greeting");
    ::dup2(input.get(), STDIN_FILENO);
  }
  const Fd connection = connect_to_mpirun(address, secrets.substr(0, secret_length), timeout);

  // The ssh session may end first, and this process has still to clean up.
  sigset_t hangup;
  sigemptyset(&hangup);
  sigaddset(&hangup, SIGHUP);
  ::sigprocmask(SIG_BLOCK, &hangup, nullptr);
  adopt_orphans();
  const std::optional<ProcessIdentity> relay = start_relay(subtree);
  const ProcessIdentity launcher = identify(
      spawn({.arguments = {berth_program(), "agent", "launch"}, .descriptors = {0, 1, 2, connection.get()}}));
  while (const Fd watch = watch_process(launcher)) {
    std::array<pollfd, 2> ends = {{{watch.get(), POLLIN}, {connection.get(), POLLRDHUP}}};
    if (::poll(ends.data(), ends.size(), -1) > 0 && ends[1].revents != 0) break;
  }
  constexpr std::chrono::seconds time_to_clean_up(2);
  await_end(launcher, time_to_clean_up);
  // The other nodes do not need the relay in order to end, but their last messages pass through it.
  constexpr std::chrono::milliseconds time_for_last_messages(500);
  if (relay) await_end(*relay, time_for_last_messages);
  LeftoverShmFiles().end_descendants();
}

}  // namespace berth::launch
