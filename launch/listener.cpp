#include "launch/listener.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <boost/asio/ip/host_name.hpp>
#include <random>

#include "launch/protocol/secret.hpp"

namespace berth::launch {
namespace {

// Beyond this many connections without a secret, the oldest one is dropped.
constexpr std::size_t most_unverified_peers = 128;

std::string new_secret() {
  std::random_device random("/dev/urandom");
  std::string secret;
  while (secret.size() < secret_length) secret += fmt::format("{:08x}", random());
  return secret;
}

// Compares in constant time, so that the delay does not reveal how much of a guess was right.
bool same_secret(std::string_view a, std::string_view b) {
  int difference = 0;
  for (std::size_t index = 0; index < secret_length; ++index) difference |= a[index] ^ b[index];
  return difference == 0;
}

}  // namespace

Listener::Listener(EventLoop& loop, const std::string& host)
    : loop_(loop),
      socket_(listen_on((host.empty() ? "0.0.0.0" : host) + ":0")),
      address_(host.empty()
                   ? boost::asio::ip::host_name() + socket_.address.substr(socket_.address.rfind(':'))
                   : socket_.address) {
  ::fcntl(socket_.socket.get(), F_SETFL, O_NONBLOCK);
  loop_.when_readable(socket_.socket.get(), [this] { accept_peer(); });
}

std::string Listener::expect(std::function<void(Fd)> on_connect) {
  expected_.push_back({new_secret(), std::move(on_connect)});
  return expected_.back().secret;
}

void Listener::accept_peer() {
  if (expected_.empty()) {
    socket_.socket = {};
    return;
  }
  if (Fd socket{::accept4(socket_.socket.get(), nullptr, nullptr, SOCK_CLOEXEC)}) {
    std::erase_if(unverified_, [](const auto& peer) { return peer.expired(); });
    if (unverified_.size() == most_unverified_peers) {
      ::shutdown(unverified_.front().lock()->socket.get(), SHUT_RDWR);
      unverified_.pop_front();
    }
    const auto peer = std::make_shared<Peer>(Peer{std::move(socket)});
    unverified_.push_back(peer);
    read_secret(peer);
  }
  loop_.when_readable(socket_.socket.get(), [this] { accept_peer(); });
}

void Listener::read_secret(const std::shared_ptr<Peer>& peer) {
  std::array<char, secret_length> chunk{};
  const ssize_t got =
      ::recv(peer->socket.get(), chunk.data(), secret_length - peer->received.size(), MSG_DONTWAIT);
  if (got == 0 || (got < 0 && errno != EAGAIN)) return;
  peer->received.append(chunk.data(), static_cast<std::size_t>(std::max<ssize_t>(got, 0)));
  if (peer->received.size() == secret_length) return check_secret(*peer);
  loop_.when_readable(peer->socket.get(), [this, peer] { read_secret(peer); });
}

void Listener::check_secret(Peer& peer) {
  const auto match = std::ranges::find_if(
      expected_, [&](const Expected& each) { return same_secret(each.secret, peer.received); });
  if (match == expected_.end()) return;
  const auto on_connect = std::move(match->on_connect);
  remove(match);
  on_connect(std::move(peer.socket));
}

void Listener::revoke(const std::string& secret) {
  remove(std::ranges::find(expected_, secret, &Expected::secret));
}

void Listener::remove(std::vector<Expected>::iterator expected) {
  expected_.erase(expected);
  // The shutdown wakes accept_peer(), which closes the listening socket.
  if (expected_.empty()) ::shutdown(socket_.socket.get(), SHUT_RDWR);
}

}  // namespace berth::launch
