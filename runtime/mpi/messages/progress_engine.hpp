#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "runtime/mpi/messages/deadlock_report.hpp"
#include "runtime/mpi/messages/protocol.hpp"
#include "runtime/mpi/messages/thread_waiters.hpp"
#include "runtime/transport/shm/wait_policy.hpp"

namespace berth::runtime::mpi {

// Work that takes several messages, such as a nonblocking collective. Once started, it is advanced during
// every MPI call that polls, until it unlinks itself.
class ProgressTask : public ListHook<> {
 public:
  virtual ~ProgressTask() = default;

  // Does what is possible without waiting. Returns false if that was nothing.
  virtual bool advance() = 0;
};

// Polls the transports and advances the tasks while a call waits or tests. A process that waits for one thing
// so serves all its other communication too, which is what MPI's progress rule requires.
class ProgressEngine {
 public:
  explicit ProgressEngine(Protocol& protocol);

  // Looks for work once, and does it. Returns false if there was none.
  bool poll() {
    bool any = protocol_.poll_machine();
    if (has_background_work()) [[unlikely]] {
      any = do_background_work(any);
    }
    return any;
  }

  // Polls until `met()` is true. `awaited()` says in words what is missing, for the report of a deadlock.
  template <class Condition, class Words>
  void wait_until(Condition&& met, Words&& awaited) {
    if (has_threads()) [[unlikely]] {
      return thread_waiters_->wait_until(std::ref(met), std::ref(awaited));
    }
    for (bool slept_long = false; !met();) {
      if (poll()) {
        wait_policy_.reset();
        slept_long = false;
        continue;
      }
      if (slept_long) [[unlikely]] {
        report(awaited);
      }
      slept_long = wait_policy_.pause();
    }
    wait_policy_.reset();
  }

  void wait(const Transfer& transfer) {
    wait_until([&] { return transfer.finished(); }, [&] { return describe_wait(transfer); });
  }

  // The same, but a receive first watches its sender's fastbox, which is quicker than a poll.
  void wait_with_fast_receive(Transfer& transfer) {
    if (transfer.state == Transfer::State::posted && allows_fast_receive())
      protocol_.finish_in_fastbox_if_next(transfer, [this](auto met) { return spin_briefly(met); });
    wait(transfer);
  }

  // Waits until all that was sent has left this process.
  void flush();

  // Makes what progress it can without blocking, and returns `met()`.
  template <class Condition>
  bool test(Condition&& met) {
    if (met()) {
      // A program may make this call in a loop only so that other ranks get served, as while it polls a
      // window. So even a test that is met at once polls now and then.
      if (++tests_met_at_once_ % 16 == 0) poll();
      return true;
    }
    // The number of polls is bounded, or a flood of packets could keep the call from returning.
    for (int pass = 0; pass < polls_per_test; ++pass) {
      if (!poll()) {
        has_threads() ? thread_waiters_->yield() : wait_policy_.yield_if_needed();
        return false;
      }
      if (!has_threads()) wait_policy_.note_useful_test();
      if (met()) return true;
    }
    return false;
  }

  // Handles what has arrived, so that a call such as MPI_Waitsome can report all the requests that it
  // completes.
  void poll_until_idle() {
    for (int pass = 0; pass < polls_per_test && poll();) ++pass;
  }

  // Tests `met()` for about as long as a prompt reply takes, without polling. While another thread waits, the
  // wait policy is that thread's, and this tests only once.
  template <class Condition>
  bool spin_briefly(Condition&& met) const {
    return met() || (!(has_threads() && thread_waiters_->has_waiters()) && wait_policy_.spin_briefly(met));
  }

  // Whether a receive may read one fastbox instead of polling. Every 256th may not, so that the other rings
  // and the network get served.
  bool allows_fast_receive() {
    return ++fast_receives_ != 0 && !has_unfinished_work() && !(has_network_ && protocol_.is_busy());
  }

  void start_task(ProgressTask& task) { tasks_.push_back(task); }

  // Lets processes of other jobs reach this one, from now on.
  SocketChannel& open_sockets();

  // Turns on MPI_THREAD_MULTIPLE.
  void allow_threads() { thread_waiters_ = std::make_unique<ThreadWaiters>(*this); }
  bool has_threads() const { return thread_waiters_ != nullptr; }
  // Under MPI_THREAD_MULTIPLE, a thread calls this as it leaves the library.
  void notify_waiting_threads() { thread_waiters_->notify(); }

  Protocol& protocol() { return protocol_; }
  shm::WaitPolicy& wait_policy() { return wait_policy_; }

 private:
  static constexpr int polls_per_test = 1024;

  // Whether there is more to do than to poll shared memory. With a network there always is.
  bool has_background_work() const { return has_network_ || has_unfinished_work(); }
  bool has_unfinished_work() const {
    return protocol_.has_backlog() || protocol_.has_readable_senders() || !tasks_.empty();
  }
  bool do_background_work(bool has_found_work);
  bool advance_tasks(bool has_found_work);

  // This is a function of its own so that building the text is not inlined into the waiting loop.
  template <class Words>
  [[gnu::noinline, gnu::cold]] void report(Words& awaited) {
    report_blocked(protocol_, awaited());
  }

  Protocol& protocol_;
  bool has_network_;
  std::uint8_t fast_receives_ = 0;
  std::uint8_t tests_met_at_once_ = 0;
  List<ProgressTask> tasks_;
  // How many more polls may advance only the oldest tasks.
  std::size_t short_passes_left_ = 0;
  // It is null below MPI_THREAD_MULTIPLE.
  std::unique_ptr<ThreadWaiters> thread_waiters_;
  shm::WaitPolicy wait_policy_;
};

}  // namespace berth::runtime::mpi
