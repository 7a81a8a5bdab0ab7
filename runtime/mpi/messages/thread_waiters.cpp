#include "runtime/mpi/messages/thread_waiters.hpp"

#include <sched.h>
#include <sys/stat.h>

#include <algorithm>

#include "runtime/mpi/messages/library_lock.hpp"
#include "runtime/mpi/messages/progress_engine.hpp"

namespace berth::runtime::mpi {

[[gnu::noinline]] void ThreadWaiters::wait_until(const std::function<bool()>& met,
                                                 const std::function<std::string()>& awaited) {
  shm::WaitPolicy& wait_policy = engine_.wait_policy();
  // Other threads overwrite current_call while this one waits.
  const char* const call = current_call;
  bool slept_long = false;
  Waiter own(met);
  waiters_.push_back(own);
  const auto is_leader = [&] { return &waiters_.front() == &own; };
  while (!own.is_over()) {
    if (!is_leader()) {
      notify();
      if (!own.over) library_lock.sleep_on(own.signal);
    } else if (engine_.poll()) {
      wait_policy.reset();
      slept_long = false;
      notify();
    } else {
      // A follower may be waiting for a change in shared memory, which no poll reports.
      wake_finished();
      if (own.over) break;
      if (has_seen_other_threads_) wait_policy.expect_threads();
      if (slept_long && all_threads_wait()) {
        current_call = call;
        report_blocked(engine_.protocol(), awaited());
      }
      library_lock.without([&] { slept_long = wait_policy.pause(); });
    }
  }
  current_call = call;
  if (is_leader()) wait_policy.reset();
  own.unlink();
  if (!waiters_.empty()) waiters_.front().signal.notify_one();
}

void ThreadWaiters::notify() {
  has_seen_other_threads_ = has_seen_other_threads_ || std::this_thread::get_id() != first_thread_;
  if (waiters_.empty()) return;
  wake_finished();
  // The leader sleeps on the process's futex. It must also wake if this thread has left it packets to send.
  if (waiters_.front().over || engine_.protocol().has_backlog())
    engine_.protocol().transports().endpoint().wakeup().wake_self();
}

void ThreadWaiters::wake_finished() {
  for (Waiter& waiter : waiters_) {
    if (waiter.is_over()) waiter.signal.notify_one();
  }
}

[[gnu::noinline]] void ThreadWaiters::yield() {
  notify();
  library_lock.without(::sched_yield);
}

// A process is blocked only if this is true, since any other thread could still send the awaited message.
bool ThreadWaiters::all_threads_wait() const {
  // The folder has a link for each thread, besides "." and its own name. The progress thread sends no
  // messages, so it is left out.
  struct stat tasks {};
  const long other_links = engine_.protocol().transports().has_progress_thread() ? 3 : 2;
  return ::stat("/proc/self/task", &tasks) == 0 && std::ranges::count(waiters_, false, &Waiter::over) ==
                                                       static_cast<long>(tasks.st_nlink) - other_links;
}

}  // namespace berth::runtime::mpi
