#pragma once

#include <sys/socket.h>

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/fd.hpp"

// Unix sockets. The path of one that has a name in the file system may have any length.
namespace berth {

// Replaces any file at the path. The socket does not block, and has this mode before anyone can connect.
Fd listen_at(const std::filesystem::path& path, mode_t mode);

// Empty if nothing listens there.
Fd connect_at(const std::filesystem::path& path);

// The process at the other end, as the kernel saw it when the connection was made.
ucred peer_of(const Fd& socket);

// Sends the bytes with copies of the descriptors, and does not wait for room. Returns false if the peer has
// gone.
bool send_with_descriptors(int socket, std::string_view bytes, std::span<const int> descriptors);

struct Packet {
  std::string bytes;
  std::vector<Fd> descriptors;
};
// Waits for a packet on a SOCK_SEQPACKET socket. Returns nothing if the peer has gone.
std::optional<Packet> receive_packet(const Fd& socket);

}  // namespace berth
