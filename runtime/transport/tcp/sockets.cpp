#include "runtime/transport/tcp/sockets.hpp"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

#include <memory>
#include <stdexcept>

#include "runtime/support/host_name.hpp"

namespace berth::runtime::tcp {
namespace {

Descriptor new_socket(int flags) {
  Descriptor socket(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | flags, 0));
  if (!socket) throw_system_error("make a socket");
  // An accepted socket inherits this from the listening one.
  const int on = 1;
  ::setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  return socket;
}

}  // namespace

Listener::Listener() : socket_(new_socket(SOCK_NONBLOCK)) {
  sockaddr_in address{};
  socklen_t length = sizeof address;
  // Linux binds a socket that has no address yet to a free port.
  if (::listen(socket_.get(), SOMAXCONN) != 0 ||
      ::getsockname(socket_.get(), reinterpret_cast<sockaddr*>(&address), &length) != 0)
    throw_system_error("listen for other jobs");
  port_ = ntohs(address.sin_port);
}

Descriptor Listener::accept() const {
  Descriptor accepted(::accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC));
  if (!accepted && (errno == EMFILE || errno == ENFILE)) throw_system_error("accept a connection");
  return accepted;
}

Descriptor connect_to(const std::string& host, std::uint16_t port) {
  const addrinfo wanted{.ai_family = AF_INET, .ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  // No name stands for the loopback address. A laptop's own name often has no address at all.
  const char* const name = host == host_name() ? nullptr : host.c_str();
  if (const int error = ::getaddrinfo(name, std::to_string(port).c_str(), &wanted, &first); error != 0)
    throw std::runtime_error("cannot find the address of " + host + ": " + ::gai_strerror(error));
  const std::unique_ptr<addrinfo, decltype(&::freeaddrinfo)> addresses(first, ::freeaddrinfo);
  int error = 0;
  for (const addrinfo* address = first; address != nullptr; address = address->ai_next) {
    Descriptor socket = new_socket(0);
    if (TEMP_FAILURE_RETRY(::connect(socket.get(), address->ai_addr, address->ai_addrlen)) == 0)
      return socket;
    error = errno;
  }
  throw_system_error("connect to port " + std::to_string(port) + " of " + host, error);
}

}  // namespace berth::runtime::tcp
