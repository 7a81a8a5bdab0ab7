#include "launch/node/rank_descriptors.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "base/error.hpp"

namespace berth::launch {

void send_rank_descriptors(int pmi_socket, std::string_view reply, const Fd& records) {
  const Fd fresh(::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  if (!fresh) throw_errno("make a socket for a rank");
  const std::array descriptors{records.get(), fresh.get()};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof descriptors)> control{};
  iovec text{const_cast<char*>(reply.data()), reply.size()};
  msghdr message{
      .msg_iov = &text, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
  cmsghdr* const rights = CMSG_FIRSTHDR(&message);
  *rights = {.cmsg_len = CMSG_LEN(sizeof descriptors), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
  std::memcpy(CMSG_DATA(rights), descriptors.data(), sizeof descriptors);
  // The rank has read all earlier replies, so there is room for this one.
  if (::sendmsg(pmi_socket, &message, MSG_DONTWAIT | MSG_NOSIGNAL) >= 0) return;
  // A rank that has ended is reported when it is reaped.
  if (errno != EPIPE && errno != ECONNRESET) throw_errno("pass descriptors to a rank");
}

pid_t ancestor_of_ranks(const Fd& mpirun_connection) {
  // A TCP connection, as on a remote node, has no peer process.
  ucred peer{};
  socklen_t size = sizeof peer;
  ::getsockopt(mpirun_connection.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size);
  return peer.pid > 0 ? peer.pid : ::getpid();
}

}  // namespace berth::launch
