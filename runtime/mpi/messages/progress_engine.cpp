#include "runtime/mpi/messages/progress_engine.hpp"

namespace berth::runtime::mpi {

ProgressEngine::ProgressEngine(Protocol& protocol)
    : protocol_(protocol),
      has_network_(protocol.transports().network() != nullptr),
      wait_policy_(protocol.transports().segment(), protocol.transports().endpoint().wakeup(), has_network_) {
}

SocketChannel& ProgressEngine::open_sockets() {
  has_network_ = true;
  wait_policy_.expect_network();
  // Another thread may be in a long sleep, from which no socket wakes it.
  if (has_threads()) protocol_.transports().endpoint().wakeup().wake_self();
  return protocol_.transports().open_sockets();
}

void ProgressEngine::flush() {
  wait_until([this] { return !protocol_.is_busy(); }, [] { return "its last messages to leave"; });
}

[[gnu::noinline]] bool ProgressEngine::do_background_work() {
  bool any = protocol_.poll_remote();
  any = (protocol_.has_backlog() && protocol_.send_backlog()) || any;
  // The iterator moves on first, since a task that finishes unlinks itself.
  for (auto task = tasks_.begin(); task != tasks_.end();) any = (task++)->advance() || any;
  return any;
}

}  // namespace berth::runtime::mpi
