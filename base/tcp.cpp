#include "base/tcp.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <sstream>

#include "base/error.hpp"
#include "base/text.hpp"

namespace berth {

ListeningSocket listen_on(std::string_view address) {
  using boost::asio::ip::tcp;
  const auto colon = address.rfind(':');
  std::string host(colon == std::string_view::npos ? "127.0.0.1" : address.substr(0, colon));
  std::erase_if(host, [](char c) { return c == '[' || c == ']'; });
  const auto port = parse_integer(address.substr(colon + 1));
  if (host.empty() || !port || *port < 0 || *port > 65535)
    throw Error(fmt::format("{} is not an address.", quote(address)),
                "Write PORT or HOST:PORT. The host 0.0.0.0 is every interface.");
  try {
    boost::asio::io_context context;
    tcp::acceptor acceptor(context, tcp::resolver(context)
                                        .resolve(host, std::to_string(*port), tcp::resolver::passive)
                                        .begin()
                                        ->endpoint());
    const tcp::endpoint bound = acceptor.local_endpoint();
    ListeningSocket listener{Fd(acceptor.release()), (std::ostringstream() << bound).str(),
                             bound.address().is_loopback()};
    ::fcntl(listener.socket.get(), F_SETFD, FD_CLOEXEC);
    return listener;
  } catch (const boost::system::system_error& fault) {
    throw Error(fmt::format("cannot listen on {}: {}.", quote(address), fault.code().message()));
  }
}

Fd connect_to(const std::string& address, std::optional<Seconds> timeout) {
  using boost::asio::ip::tcp;
  const auto colon = address.rfind(':');
  std::string host = address.substr(0, colon);
  std::erase_if(host, [](char c) { return c == '[' || c == ']'; });
  boost::asio::io_context context;
  boost::system::error_code fault;
  for (const auto& entry : tcp::resolver(context).resolve(host, address.substr(colon + 1),
                                                          tcp::resolver::numeric_service, fault)) {
    const tcp::endpoint peer = entry.endpoint();
    Fd socket(::socket(peer.protocol().family(), SOCK_STREAM | SOCK_CLOEXEC, 0));
    tune_connection(socket.get(), timeout);
    if (::connect(socket.get(), peer.data(), static_cast<socklen_t>(peer.size())) == 0) return socket;
    fault.assign(errno, boost::system::system_category());
  }
  throw Error(fmt::format("cannot connect to {}: {}.", quote(address), fault.message()));
}

void tune_connection(int socket, std::optional<Seconds> timeout) {
  const auto set = [&](int level, int option, std::int64_t value) {
    const int number = static_cast<int>(std::min<std::int64_t>(value, std::numeric_limits<int>::max()));
    ::setsockopt(socket, level, option, &number, sizeof number);
  };
  set(IPPROTO_TCP, TCP_NODELAY, 1);
  if (!timeout) return;
  const std::int64_t between_probes = std::clamp<std::int64_t>(timeout->count() / 10, 1, 60);
  set(SOL_SOCKET, SO_KEEPALIVE, 1);
  set(IPPROTO_TCP, TCP_KEEPIDLE, between_probes);
  set(IPPROTO_TCP, TCP_KEEPINTVL, between_probes);
  set(IPPROTO_TCP, TCP_USER_TIMEOUT, std::chrono::milliseconds(*timeout).count());
}

}  // namespace berth
