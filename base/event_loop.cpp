#include "base/event_loop.hpp"

#include <poll.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>
#include <csignal>

#include "base/error.hpp"

namespace berth {
namespace asio = boost::asio;
using boost::system::error_code;

namespace {

void await_signal(const std::shared_ptr<asio::signal_set>& signals, std::function<void(int)> handler) {
  signals->async_wait([signals, handler = std::move(handler)](error_code fault, int signal) {
    if (fault) return;
    await_signal(signals, handler);
    handler(signal);
  });
}

using Watched = asio::posix::stream_descriptor;

// Asio may report an event that is out of date, or that was for a closed descriptor with the same number. So
// this polls the descriptor before it calls the handler.
void await_readable(const std::shared_ptr<Watched>& watched, std::function<void(int)> handler) {
  watched->async_wait(Watched::wait_read, [watched, handler = std::move(handler)](error_code fault) {
    if (fault) return;
    pollfd state{.fd = watched->native_handle(), .events = POLLIN};
    ::poll(&state, 1, 0) > 0 ? handler(watched->release()) : await_readable(watched, handler);
  });
}

}  // namespace

EventLoop::EventLoop() : context_(std::make_unique<asio::io_context>(1)) {
  // Writing to a peer that has gone must fail with EPIPE, and not kill this process.
  std::signal(SIGPIPE, SIG_IGN);
}

EventLoop::~EventLoop() = default;

void EventLoop::run() { context_->run(); }
void EventLoop::stop() { context_->stop(); }

void EventLoop::when_readable(Fd descriptor, std::function<void(Fd)> handler) {
  await_readable(std::make_shared<Watched>(*context_, descriptor.release()),
                 [handler = std::move(handler)](int ready) { handler(Fd(ready)); });
}

void EventLoop::when_readable(int descriptor, std::function<void()> handler) {
  const std::shared_ptr<Watched> watched(new Watched(*context_, descriptor), [](Watched* borrowed) {
    borrowed->release();
    delete borrowed;
  });
  await_readable(watched, [handler = std::move(handler)](int /*ready*/) { handler(); });
}

void EventLoop::in_background(std::function<void()> work, std::function<void()> then) {
  if (!background_) background_ = std::make_unique<asio::thread_pool>(1);
  asio::post(*background_, [this, work = std::move(work), then = std::move(then)] {
    work();
    asio::post(*context_, then);
  });
}

void EventLoop::when_ended(const ProcessIdentity& process, std::function<void()> handler) {
  const auto look_again = [this, process, handler] { when_ended(process, handler); };
  try {
    Fd watch = watch_process(process);
    if (!watch) return asio::post(*context_, std::move(handler));
    when_readable(std::move(watch), [look_again](Fd) { look_again(); });
  } catch (const Error&) {
    // This process is out of descriptors or memory, which says nothing about the other.
    after(std::chrono::milliseconds(100), look_again);
  }
}

void EventLoop::after(std::chrono::milliseconds delay, std::function<void()> handler) {
  const auto timer = std::make_shared<asio::steady_timer>(*context_, delay);
  timer->async_wait([timer, handler = std::move(handler)](error_code fault) {
    if (!fault) handler();
  });
}

void EventLoop::on_signals(std::initializer_list<int> signals, std::function<void(int)> handler) {
  const auto set = std::make_shared<asio::signal_set>(*context_);
  sigset_t mask;
  sigemptyset(&mask);
  for (const int signal : signals) {
    struct sigaction current {};
    ::sigaction(signal, nullptr, &current);
    if (signal == SIGHUP && current.sa_handler == SIG_IGN) continue;
    set->add(signal);
    sigaddset(&mask, signal);
  }
  ::sigprocmask(SIG_UNBLOCK, &mask, nullptr);
  await_signal(set, std::move(handler));
}

}  // namespace berth
