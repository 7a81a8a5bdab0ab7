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

[[gnu::noinline]] bool ProgressEngine::do_background_work(bool has_found_work) {
  bool any = has_found_work || (protocol_.has_readable_senders() && protocol_.read_from_slow_senders());
  any = protocol_.poll_remote() || any;
  any = (protocol_.has_backlog() && protocol_.send_backlog()) || any;
  return advance_tasks(any);
}

// Tasks mostly finish in the order in which they started. To visit them all for each packet would make N of
// them cost N squared. So a pass stops early when there is other work, but only so often that full passes
// cost no more than the short ones together, and no task starves.
bool ProgressEngine::advance_tasks(bool has_found_work) {
  constexpr std::size_t short_pass = 16;
  bool any = has_found_work;
  std::size_t visited = 0;
  // The iterator moves on first, since a task that finishes unlinks itself.
  for (auto task = tasks_.begin(); task != tasks_.end();) {
    any = (task++)->advance() || any;
    if (++visited % short_pass != 0 || short_passes_left_ == 0) continue;
    if (any || protocol_.poll_machine() || protocol_.poll_remote() || protocol_.send_backlog()) {
      --short_passes_left_;
      return true;
    }
  }
  short_passes_left_ = visited / short_pass;
  return any;
}

}  // namespace berth::runtime::mpi
