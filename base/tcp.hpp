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

// The address is HOST:PORT, or a PORT on 127.0.0.1. For port 0 the kernel chooses a free one.
ListeningSocket listen_on(std::string_view address);

// Connects to HOST:PORT, at the first of the host's addresses that answers. tune_connection() gets `timeout`.
Fd connect_to(const std::string& address, std::optional<Seconds> timeout);

// Turns Nagle's algorithm off. With a timeout, the socket fails when the peer's machine has not answered for
// so long, even while nothing is sent.
void tune_connection(int socket, std::optional<Seconds> timeout);

}  // namespace berth
