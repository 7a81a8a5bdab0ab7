#include "queue/sched/server_listener.hpp"

#include <fcntl.h>
#include <sys/socket.h>

#include <chrono>
#include <memory>
#include <utility>

#include "base/error.hpp"
#include "base/fd.hpp"
#include "base/time.hpp"

namespace berth::torque {
namespace {

// Anyone can connect to the port, so this pause bounds the work that a flood of connections can cause.
constexpr std::chrono::milliseconds pause_between_calls{10};

ListeningSocket listen_for_server(const std::string& address) {
  try {
    ListeningSocket listener = listen_on(address);
    ::fcntl(listener.socket.get(), F_SETFL, O_NONBLOCK);
    return listener;
  } catch (const Error& fault) {
    throw Error(fault.what(), "If Maui or another scheduler is running, stop it first, or add --dry-run.");
  }
}

}  // namespace

ServerListener::ServerListener(EventLoop& loop, const std::string& address, std::function<void()> called)
    : loop_(loop), listener_(listen_for_server(address)), called_(std::move(called)) {
  await_call();
}

void ServerListener::await_call() {
  loop_.when_readable(listener_.socket.get(), [this] {
    const auto call = std::make_shared<Fd>(::accept4(listener_.socket.get(), nullptr, nullptr, SOCK_CLOEXEC));
    // The connection stays open for a second, because the server logs an alert if it cannot write to it.
    loop_.after(Seconds(1), [call] {});
    called_();
    loop_.after(pause_between_calls, [this] { await_call(); });
  });
}

}  // namespace berth::torque
