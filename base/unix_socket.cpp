#include "base/unix_socket.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "base/error.hpp"

namespace berth {
namespace {

constexpr std::size_t most_descriptors = 16;
struct alignas(cmsghdr) ControlSpace {
  std::array<char, CMSG_SPACE(most_descriptors * sizeof(int))> bytes{};
};

// Calls bind or connect. An address holds only 108 bytes, so the socket is reached through its open
// directory. It returns 0, or else the call's errno.
int at_socket(int (*call)(int, const sockaddr*, socklen_t), const Fd& socket,
              const std::filesystem::path& path) {
  if (!socket) throw_errno("make a socket for " + path.string());
  const Fd directory = open_file(path.parent_path(), O_PATH | O_DIRECTORY);
  sockaddr_un address{.sun_family = AF_UNIX};
  fmt::format_to_n(address.sun_path, sizeof address.sun_path - 1, "/proc/self/fd/{}/{}", directory.get(),
                   path.filename().native());
  return call(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 ? 0 : errno;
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
  const int fault = at_socket(::connect, socket, path);
  if (fault == 0) return socket;
  if (fault != ENOENT && fault != ECONNREFUSED) throw_errno("connect to " + path.string());
  return {};
}

ucred peer_of(const Fd& socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  if (::getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0)
    throw_errno("learn who is at the other end of a socket");
  return peer;
}

bool send_with_descriptors(int socket, std::string_view bytes, std::span<const int> descriptors) {
  if (descriptors.size() > most_descriptors) throw Error("there are too many descriptors to pass at once.");
  ControlSpace control;
  iovec text{const_cast<char*>(bytes.data()), bytes.size()};
  msghdr message{.msg_iov = &text, .msg_iovlen = 1};
  if (!descriptors.empty()) {
    message.msg_control = &control;
    message.msg_controllen = CMSG_SPACE(descriptors.size_bytes());
    cmsghdr* const rights = CMSG_FIRSTHDR(&message);
    *rights = {
        .cmsg_len = CMSG_LEN(descriptors.size_bytes()), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    std::memcpy(CMSG_DATA(rights), descriptors.data(), descriptors.size_bytes());
  }
  if (::sendmsg(socket, &message, MSG_DONTWAIT | MSG_NOSIGNAL) >= 0) return true;
  if (errno != EPIPE && errno != ECONNRESET) throw_errno("pass descriptors to another process");
  return false;
}

std::optional<Packet> receive_packet(const Fd& socket) {
  const ssize_t size = TEMP_FAILURE_RETRY(::recv(socket.get(), nullptr, 0, MSG_PEEK | MSG_TRUNC));
  if (size <= 0) return std::nullopt;
  Packet packet{std::string(static_cast<std::size_t>(size), '\0')};
  ControlSpace control;
  iovec text{packet.bytes.data(), packet.bytes.size()};
  msghdr message{
      .msg_iov = &text, .msg_iovlen = 1, .msg_control = &control, .msg_controllen = sizeof control};
  if (::recvmsg(socket.get(), &message, MSG_CMSG_CLOEXEC) != size) return std::nullopt;
  if (const cmsghdr* const rights = CMSG_FIRSTHDR(&message);
      rights != nullptr && rights->cmsg_type == SCM_RIGHTS) {
    std::vector<int> numbers((rights->cmsg_len - CMSG_LEN(0)) / sizeof(int));
    std::memcpy(numbers.data(), CMSG_DATA(rights), numbers.size() * sizeof(int));
    for (const int number : numbers) packet.descriptors.emplace_back(number);
  }
  return packet;
}

}  // namespace berth
