#include "queue/engines/embedded/home.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <thread>
#include <utility>

#include "base/environment.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/process_tree.hpp"
#include "base/text.hpp"
#include "base/unix_socket.hpp"

namespace berth::embedded {
namespace {

constexpr const char* socket_name = "queue.sock";
constexpr const char* started_by_user_name = "started-by-user";
constexpr const char* server_lock_name = "queue.lock";
// The server and each shepherd hold a shared lock on this. A network file system drops the locks of a machine
// that has restarted, so they tell a machine that is at work from one that has gone.
constexpr const char* in_use_name = "in-use.lock";
// "HOST BOOT_ID" of the machine that started the last server.
constexpr const char* last_machine_name = "queue.host";

struct LastMachine {
  std::string host;
  std::string boot;
};

// Both members are empty if no server has left a record.
LastMachine last_machine(const std::filesystem::path& root) {
  if (!std::filesystem::exists(root / last_machine_name)) return {};
  const std::string text = read_file(root / last_machine_name);
  const auto fields = words(text);
  return fields.size() == 2 ? LastMachine{printable(fields[0]), std::string(fields[1])} : LastMachine{};
}

Fd open_lock(const std::filesystem::path& path) { return open_file(path, O_RDWR | O_CREAT | O_NOFOLLOW); }

// Empty if another process has a lock on the file.
Fd try_lock_file(const std::filesystem::path& path) {
  Fd file = open_lock(path);
  if (::flock(file.get(), LOCK_EX | LOCK_NB) == 0) return file;
  if (errno != EWOULDBLOCK) throw_errno("lock " + path.string());
  return {};
}

}  // namespace

bool Home::was_started_by_user() const {
  std::error_code unreadable;
  return std::filesystem::exists(root / started_by_user_name, unreadable);
}

void Home::set_started_by_user(bool started) const {
  if (started == was_started_by_user()) return;
  if (started) {
    open_file(root / started_by_user_name, O_WRONLY | O_CREAT | O_NOFOLLOW);
  } else {
    std::filesystem::remove(root / started_by_user_name);
  }
  // The choice must outlast a power cut.
  flush_to_disk(root);
}

void Home::check_not_used_elsewhere() const {
  const auto [host, boot] = last_machine(root);
  if (boot.empty() || boot == this_boot() || try_lock_file(root / in_use_name)) return;
  throw Error(
      fmt::format("the queue in {} is in use on {}, and a queue serves one machine.", root.native(), host),
      fmt::format("Run this command on {}. For a separate queue on this machine, set BERTH_HOME to "
                  "another directory.",
                  host));
}

Fd Home::mark_in_use() const {
  Fd file = open_lock(root / in_use_name);
  if (TEMP_FAILURE_RETRY(::flock(file.get(), LOCK_SH)) != 0)
    throw_errno("lock " + (root / in_use_name).string());
  return file;
}

Home::ServerLocks Home::lock_for_server() const {
  // A server that is on its way out closes its socket a moment before it drops the lock.
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(5);
  Fd only_server = try_lock_file(root / server_lock_name);
  while (!only_server && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    only_server = try_lock_file(root / server_lock_name);
  }
  check_not_used_elsewhere();
  const auto [host, boot] = last_machine(root);
  if (!only_server) {
    throw Error(fmt::format("the queue in {} has a server on {} that does not answer here.", root.native(),
                            host.empty() ? "some host" : host),
                "Run this command on that host, or end its `berth queue server` process. For a separate "
                "queue,\nset BERTH_HOME to another directory.");
  }
  if (host != host_name() || boot != this_boot())
    write_file(root / last_machine_name, fmt::format("{} {}\n", host_name(), this_boot()));
  return {std::move(only_server), mark_in_use()};
}

Fd Home::listen() const { return listen_at(root / socket_name, is_shared ? 0666 : 0600); }

Fd Home::connect() const {
  Fd socket = connect_at(root / socket_name);
  // Only root and the server can put a socket into the shared queue's directory.
  if (socket && !is_shared && own_peer(socket) == 0) {
    throw Error(fmt::format("the queue in {} is another user's.", root.native()),
                "Set BERTH_HOME to a directory of your own.");
  }
  return socket;
}

Home home_of(const SiteFile& site) {
  if (site.manager != Manager::local) return {berth_home()};
  return {std::filesystem::path(site.state) / "queue", true};
}

Fd lock_file(const std::filesystem::path& path) { return lock(open_lock(path), path); }

pid_t own_peer(const Fd& socket) {
  const ucred peer = peer_of(socket);
  return peer.uid == ::geteuid() ? peer.pid : 0;
}

}  // namespace berth::embedded
