#include "queue/sched/server_listener.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/socket.h>

#include <array>
#include <memory>
#include <random>

#include "base/environment.hpp"
#include "base/error.hpp"
#include "base/tcp.hpp"

namespace berth::torque {
namespace {

// Anyone can connect to the port, so this pause bounds the work that a flood of connections can cause.
constexpr std::chrono::milliseconds pause_between_calls{10};
// The server and the commands both write as soon as they have connected.
constexpr Seconds longest_silence{1};
constexpr Seconds longest_read{30};

ListeningSocket listen_for_server(const std::string& address) {
  try {
    ListeningSocket listener = listen_on(address);
    ::fcntl(listener.socket.get(), F_SETFL, O_NONBLOCK);
    return listener;
  } catch (const Error& fault) {
    throw Error(fault.what(), "If Maui or another scheduler is running, stop it first, or add --dry-run.");
  }
}

// Other hosts must reach a scheduler that listens on every address by this machine's name.
SchedulerContact contact_for(const std::string& address) {
  const bool is_any_address = address.starts_with("0.0.0.0:") || address.starts_with("[::]:");
  std::random_device random;
  return {is_any_address ? host_name() + address.substr(address.rfind(':')) : address,
          fmt::format("{:08x}{:08x}{:08x}{:08x}", random(), random(), random(), random())};
}

}  // namespace

ServerListener::ServerListener(EventLoop& loop, const std::string& address, Handlers handlers)
    : loop_(loop), handlers_(std::move(handlers)) {
  ListeningSocket listener = listen_for_server(address);
  address_ = listener.address;
  contact_ = contact_for(address_);
  await_call(std::move(listener.socket));
}

void ServerListener::await_call(Fd listener) {
  loop_.when_readable(std::move(listener), [this](Fd ready) {
    if (Fd call{::accept4(ready.get(), nullptr, nullptr, SOCK_CLOEXEC)}) {
      // This second descriptor keeps the connection open for a while, because the server logs an alert if it
      // cannot write to it. The shutdown then wakes the handler below, if the caller has been silent.
      const auto kept = std::make_shared<Fd>(::fcntl(call.get(), F_DUPFD_CLOEXEC, 0));
      const auto has_spoken = std::make_shared<bool>(false);
      loop_.after(longest_silence, [kept, has_spoken] {
        if (!*has_spoken) ::shutdown(kept->get(), SHUT_RD);
      });
      loop_.when_readable(std::move(call), [this, has_spoken](Fd socket) {
        *has_spoken = true;
        take_call(std::move(socket));
      });
    }
    loop_.after(pause_between_calls,
                [this, kept = std::make_shared<Fd>(std::move(ready))] { await_call(std::move(*kept)); });
  });
}

void ServerListener::take_call(Fd socket) {
  std::array<char, 64> bytes{};
  const ssize_t count = ::recv(socket.get(), bytes.data(), bytes.size(), MSG_DONTWAIT);
  if (count <= 0 || std::string_view(bytes.data(), static_cast<std::size_t>(count)) != contact_.token)
    return handlers_.called();
  const std::string state = handlers_.state();
  if (state.empty()) return;
  const std::uint64_t id = next_reader_++;
  const auto forget = [this, id] { readers_.erase(id); };
  readers_
      .try_emplace(id, loop_, std::move(socket), Framing::lines,
                   Connection::Handlers{[forget](std::string_view /*line*/) { forget(); }, forget})
      .first->second.send(state);
  loop_.after(longest_read, forget);
}

}  // namespace berth::torque
