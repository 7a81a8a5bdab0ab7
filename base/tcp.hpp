#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/fd.hpp"
#include "base/time.hpp"

namespace berth {

struct ListeningSocket {
  Fd socket;
  // "127.0.0.1:8080", with the port that it got.
  std::string address;
  bool loopback = false;
};

// HOST:PORT, or a PORT on 127.0.0.1. Port 0 is any that is free.
ListeningSocket listen_on(std::string_view address);

// To HOST:PORT, at the first of the host's addresses that answers. See also tune_connection.
Fd connect_to(const std::string& address, std::optional<Seconds> timeout);

// Sends short messages at once. With a timeout, the socket fails when the peer's machine has not answered
// for so long, even while nothing is sent.
void tune_connection(int socket, std::optional<Seconds> timeout);

}  // namespace berth
