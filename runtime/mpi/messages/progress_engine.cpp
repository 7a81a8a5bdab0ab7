#include "runtime/mpi/messages/progress_engine.hpp"

namespace berth::runtime::mpi {

ProgressEngine::ProgressEngine(Protocol& protocol)
    : protocol_(protocol),
      has_network_(protocol.transports().network() != nullptr),
      wait_policy_(protocol.transports().segment(), protocol.transports().endpoint().wakeup(), has_network_) {
}

void ProgressEngine::flush() {
  wait_until([this] { return !protocol_.is_busy(); }, [] { return "its last messages to leave"; });
}

[[gnu::noinline]] bool ProgressEngine::do_background_work() {
  bool any = protocol_.poll_network();
  any = (protocol_.has_backlog() && protocol_.send_backlog()) || any;
  // The iterator moves on first, since a task that finishes unlinks itself.
  for (auto task = tasks_.begin(); task != tasks_.end();) any = (task++)->advance() || any;
  return any;
}

}  // namespace berth::runtime::mpi
