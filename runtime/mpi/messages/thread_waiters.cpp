#include <sched.h>
#include <sys/stat.h>

#include <algorithm>

#include "runtime/mpi/messages/library_lock.hpp"
#include "runtime/mpi/messages/protocol.hpp"

// The Messenger under MPI_THREAD_MULTIPLE. Of the threads that wait, the first looks for work and idles, as a
// lone thread would. The others sleep until their wait is over, or they are first.
namespace berth::mpi {
namespace {

// Zero if it is unknown.
long thread_count() {
  struct stat tasks {};
  return ::stat("/proc/self/task", &tasks) == 0 ? static_cast<long>(tasks.st_nlink) - 2 : 0;
}

}  // namespace

struct Messenger::Waiter : ListHook<> {
  explicit Waiter(const std::function<bool()>& met) : met(met) {}

  // Once only: a condition may take what it has found.
  bool is_over() { return over = over || met(); }

  const std::function<bool()>& met;
  bool over = false;
  std::condition_variable signal;
};

void Messenger::allow_threads() { waiters_ = std::make_shared<List<Waiter>>(); }

[[gnu::noinline]] void Messenger::wait_among_threads(const std::function<bool()>& met,
                                                     const std::function<std::string()>& awaited) {
  const char* const call = current_call;
  bool slept_long = false;
  Waiter own(met);
  waiters_->push_back(own);
  while (!own.is_over()) {
    if (&waiters_->front() != &own) {
      alert_waiters();
      if (!own.over) library_lock.sleep_on(own.signal);
    } else if (progress()) {
      idler_.reset();
      slept_long = false;
      alert_waiters();
    } else {
      if (several_threads_) idler_.expect_threads();
      if (slept_long && std::ranges::count(*waiters_, false, &Waiter::over) == thread_count()) {
        current_call = call;
        report_blocked(awaited());
      }
      library_lock.without([&] { slept_long = idler_.pause(); });
    }
  }
  current_call = call;
  if (&waiters_->front() == &own) idler_.reset();
  own.unlink();
  if (!waiters_->empty()) waiters_->front().signal.notify_one();
}

void Messenger::alert_waiters() {
  several_threads_ = several_threads_ || std::this_thread::get_id() != first_thread_;
  if (waiters_->empty()) return;
  for (Waiter& waiter : *waiters_) {
    if (waiter.is_over()) waiter.signal.notify_one();
  }
  // It may have been left something to send.
  if (waiters_->front().over || has_backlog()) endpoint_.wake_self();
}

[[gnu::noinline]] void Messenger::give_way_to_threads() {
  alert_waiters();
  library_lock.without(::sched_yield);
}

}  // namespace berth::mpi
