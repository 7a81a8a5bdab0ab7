#include "launch/listener.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <boost/asio/ip/host_name.hpp>
#include <random>

#include "launch/node/connect_back.hpp"

namespace berth::launch {
namespace {

// Past this, the one that has been silent longest is dropped.
constexpr std::size_t most_silent_callers = 128;

std::string new_secret() {
  std::random_device random("/dev/urandom");
  std::string secret;
  while (secret.size() < secret_length) secret += fmt::format("{:08x}", random());
  return secret;
}

// In a time that does not tell how much was right.
bool same_secret(std::string_view a, std::string_view b) {
  int difference = 0;
  for (std::size_t index = 0; index < secret_length; ++index) difference |= a[index] ^ b[index];
  return difference == 0;
}

}  // namespace

Doorway::Doorway(EventLoop& loop, const std::string& host)
    : loop_(loop),
      listener_(listen_on((host.empty() ? "0.0.0.0" : host) + ":0")),
      address_(host.empty()
                   ? boost::asio::ip::host_name() + listener_.address.substr(listener_.address.rfind(':'))
                   : listener_.address) {
  ::fcntl(listener_.socket.get(), F_SETFL, O_NONBLOCK);
  loop_.when_readable(listener_.socket.get(), [this] { accept_caller(); });
}

std::string Doorway::invite(std::function<void(Fd)> admit) {
  invitations_.push_back({new_secret(), std::move(admit)});
  return invitations_.back().secret;
}

void Doorway::accept_caller() {
  if (invitations_.empty()) {
    listener_.socket = {};
    return;
  }
  if (Fd socket{::accept4(listener_.socket.get(), nullptr, nullptr, SOCK_CLOEXEC)}) {
    std::erase_if(callers_, [](const auto& caller) { return caller.expired(); });
    if (callers_.size() == most_silent_callers) {
      ::shutdown(callers_.front().lock()->socket.get(), SHUT_RDWR);
      callers_.pop_front();
    }
    const auto caller = std::make_shared<Caller>(Caller{std::move(socket)});
    callers_.push_back(caller);
    hear(caller);
  }
  loop_.when_readable(listener_.socket.get(), [this] { accept_caller(); });
}

void Doorway::hear(const std::shared_ptr<Caller>& caller) {
  std::array<char, secret_length> chunk{};
  const ssize_t got =
      ::recv(caller->socket.get(), chunk.data(), secret_length - caller->said.size(), MSG_DONTWAIT);
  if (got == 0 || (got < 0 && errno != EAGAIN)) return;
  caller->said.append(chunk.data(), static_cast<std::size_t>(std::max<ssize_t>(got, 0)));
  if (caller->said.size() == secret_length) return check(*caller);
  loop_.when_readable(caller->socket.get(), [this, caller] { hear(caller); });
}

void Doorway::check(Caller& caller) {
  const auto invited = std::ranges::find_if(
      invitations_, [&](const Invitation& each) { return same_secret(each.secret, caller.said); });
  if (invited == invitations_.end()) return;
  const auto admit = std::move(invited->admit);
  invitations_.erase(invited);
  // That wakes accept_caller, which closes it.
  if (invitations_.empty()) ::shutdown(listener_.socket.get(), SHUT_RDWR);
  admit(std::move(caller.socket));
}

}  // namespace berth::launch
