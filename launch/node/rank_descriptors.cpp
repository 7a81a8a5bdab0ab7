#include "launch/node/rank_descriptors.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include <array>

#include "base/error.hpp"
#include "base/unix_socket.hpp"

namespace berth::launch {

void send_rank_descriptors(int pmi_socket, std::string_view reply, const Fd& records) {
  const Fd fresh(::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  if (!fresh) throw_errno("make a socket for a rank");
  // The rank has read all earlier replies, so there is room for this one. A rank that has ended is reported
  // when it is reaped.
  send_with_descriptors(pmi_socket, reply, std::array{records.get(), fresh.get()});
}

pid_t ancestor_of_ranks(const Fd& mpirun_connection) {
  // A TCP connection, as on a remote node, has no peer process.
  const ucred peer = peer_of(mpirun_connection);
  return peer.pid > 0 ? peer.pid : ::getpid();
}

}  // namespace berth::launch
