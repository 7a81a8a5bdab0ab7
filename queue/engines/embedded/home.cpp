#include "queue/engines/embedded/home.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>

#include "base/error.hpp"

namespace berth::embedded {
namespace {

constexpr const char* socket_name = "queue.sock";
constexpr const char* started_by_user_name = "started-by-user";

// An address holds only 108 bytes, so the socket is reached through its open directory.
int at_socket(int (*call)(int, const sockaddr*, socklen_t), const Fd& socket,
              const std::filesystem::path& root) {
  const Fd directory = open_file(root, O_PATH | O_DIRECTORY);
  sockaddr_un address{.sun_family = AF_UNIX};
  fmt::format_to_n(address.sun_path, sizeof address.sun_path - 1, "/proc/self/fd/{}/{}", directory.get(),
                   socket_name);
  return call(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address);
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
  ::fsync(open_file(root, O_RDONLY | O_DIRECTORY).get());
}

Fd Home::listen() const {
  std::filesystem::remove(root / socket_name);
  Fd socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  // Nobody can connect before listen(), so the mode is in place in time.
  if (at_socket(::bind, socket, root) != 0 || ::chmod((root / socket_name).c_str(), 0600) != 0 ||
      ::listen(socket.get(), SOMAXCONN) != 0) {
    throw_errno("listen on " + (root / socket_name).string());
  }
  return socket;
}

Fd Home::connect() const {
  if (!std::filesystem::exists(root)) return {};
  Fd socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (at_socket(::connect, socket, root) != 0) {
    if (errno == ENOENT || errno == ECONNREFUSED) return {};
    throw_errno("connect to " + (root / socket_name).string());
  }
  if (own_peer(socket) == 0) {
    throw Error(fmt::format("the queue in {} is another user's.", root.native()),
                "Set BERTH_HOME to a directory of your own.");
  }
  return socket;
}

Fd lock_file(const std::filesystem::path& path) {
  return lock(open_file(path, O_RDWR | O_CREAT | O_NOFOLLOW), path);
}

pid_t own_peer(const Fd& socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  if (::getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) return 0;
  return peer.uid == ::geteuid() ? peer.pid : 0;
}

}  // namespace berth::embedded
