#pragma once

#include <condition_variable>
#include <functional>
#include <string>
#include <thread>

#include "runtime/mpi/messages/intrusive_list.hpp"

namespace berth::runtime::mpi {

class ProgressEngine;

// How threads wait under MPI_THREAD_MULTIPLE, by the leader/followers pattern. The first waiting thread is
// the leader: it polls, spins and sleeps, as a lone thread would. Each follower sleeps on a condition
// variable until its wait is over, or it becomes the leader. The caller of each function holds the
// library_lock.
class ThreadWaiters {
 public:
  explicit ThreadWaiters(ProgressEngine& engine) : engine_(engine) {}

  // This works like ProgressEngine::wait_until(), but other threads can enter the library meanwhile.
  void wait_until(const std::function<bool()>& met, const std::function<std::string()>& awaited);
  // Wakes the threads whose waits the calling thread has ended.
  void notify();
  // Lets other threads run, and enter the library.
  void yield();
  bool has_waiters() const { return !waiters_.empty(); }

 private:
  struct Waiter : ListHook<> {
    explicit Waiter(const std::function<bool()>& met) : met(met) {}

    // A condition is not tested again once it was true, because it may have taken what it found.
    bool is_over() { return over = over || met(); }

    const std::function<bool()>& met;
    bool over = false;
    std::condition_variable signal;
  };

  void wake_finished();
  bool all_threads_wait() const;

  ProgressEngine& engine_;
  List<Waiter> waiters_;
  std::thread::id first_thread_ = std::this_thread::get_id();
  // Many programs ask for MPI_THREAD_MULTIPLE and have one thread. They may still spin.
  bool has_seen_other_threads_ = false;
};

}  // namespace berth::runtime::mpi
