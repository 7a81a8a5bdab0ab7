#include "base/unix_socket.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <cerrno>

#include "base/error.hpp"

namespace berth {
namespace {

// Calls bind or connect. An address holds only 108 bytes, so the socket is reached through its open
// directory.
int at_socket(int (*call)(int, const sockaddr*, socklen_t), const Fd& socket,
              const std::filesystem::path& path) {
  const Fd directory = open_file(path.parent_path(), O_PATH | O_DIRECTORY);
  sockaddr_un address{.sun_family = AF_UNIX};
  fmt::format_to_n(address.sun_path, sizeof address.sun_path - 1, "/proc/self/fd/{}/{}", directory.get(),
                   path.filename().native());
  return call(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address);
}

}  // namespace

Fd listen_at(const std::filesystem::path& path, mode_t mode) {
  std::filesystem::remove(path);
  Fd socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (at_socket(::bind, socket, path) != 0 || ::chmod(path.c_str(), mode) != 0 ||
      ::listen(socket.get(), SOMAXCONN) != 0) {
    throw_errno("listen on " + path.string());
  }
  return socket;
}

Fd connect_at(const std::filesystem::path& path) {
  if (!std::filesystem::exists(path.parent_path())) return {};
  Fd socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (at_socket(::connect, socket, path) == 0) return socket;
  if (errno != ENOENT && errno != ECONNREFUSED) throw_errno("connect to " + path.string());
  return {};
}

}  // namespace berth
