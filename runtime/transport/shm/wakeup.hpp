#pragma once

#include <atomic>
#include <chrono>

#include "runtime/transport/shm/segment.hpp"

// How a process sleeps on a futex, and how others wake it.
//
// The danger is a lost wake-up. It would come about in this order:
//
//   sleeper                              waker
//   polls, and finds nothing
//                                        publishes a packet
//                                        loads the sleep state, which is `awake`, and so wakes nobody
//   sleeps for ever
//
// The usual cure is Dekker's: each side stores its own word, executes a full fence, and loads the other's.
// Then at least one side sees the other's store. berth does this on the sleeper's side only:
//
//   sleeper                              waker
//   S1  announce_sleep(), a full fence   W1  publishes a packet
//   S2  polls once more                  W2  loads the sleep state, with no fence after W1
//   S3  sleep(), with a time limit       W3  if that is not `awake`, sets it so and calls FUTEX_WAKE
//
// A fence between W1 and W2 would stall every send until the cell's cache line had arrived. Without it, the
// processor may do W2 while W1 is still in its store buffer. So one race remains: W2 comes before S1, and W1
// becomes visible only after S2. Then nobody wakes the sleeper. Three things close that gap:
//  - A store buffer drains within microseconds. The WaitPolicy repeats S2 a few times, which catches most.
//  - The first sleep after S1 lasts at most 1 ms, and is followed by another poll, which catches the rest.
//  - The announcement stands through all later sleeps, so every later waker sees it. Those can be long.
// If W3 comes between S2 and S3, the futex word has changed, and the kernel does not let the sleeper sleep.
//
// A process may also wait for something other than a packet: room in a peer's ring, a peer's step in a
// collective, or a lock. In S2 it then calls watch(), which adds it to the watchers of that peer's
// mailbox, sets the mailbox's `watched` flag, and tests again. The peer's W2 is notify_watchers(), which
// loads that flag. The same race and cure apply. Only the watchers are woken, so in a collective over a tree
// each rank wakes its neighbours, and the wake-ups spread in parallel.
//
// spin checks all this in the two models of tests/runtime/transport/.
namespace berth::runtime::shm {

class Wakeup {
 public:
  Wakeup(const Segment& segment, ProcessId self)
      : own_(segment.mailbox(self)), segment_(segment), local_rank_(segment.local_rank_of(self)) {}

  // The sleeper's side.

  void announce_sleep() { own_.sleep.exchange(SleepState::until_packet); }
  // Returns true if the process was woken. After the time limit it returns false, and the announcement
  // still stands.
  bool sleep(std::chrono::microseconds limit);
  void cancel_sleep() { own_.sleep.store(SleepState::awake, std::memory_order_relaxed); }

  // Returns `met()`. If that is false and this process has announced sleep, it will be woken by the next
  // notify_watchers() for the same mailbox.
  template <class Condition>
  bool watch(Mailbox& watched, Condition&& met) {
    return met() || (own_.sleep.load(std::memory_order_relaxed) != SleepState::awake &&
                     start_watching(watched) && met());
  }
  // Does nothing, and returns false, unless this process has announced sleep. After true the caller must test
  // its condition again, since the change may have come before the flag was set.
  bool start_watching(Mailbox& watched);

  // The waker's side. The signal fences keep only the compiler from moving the load before the store.

  // Call this after a store that the mailbox's owner may be waiting for.
  static void notify(Mailbox& mailbox) {
    std::atomic_signal_fence(std::memory_order_seq_cst);
    if (mailbox.sleep.load(std::memory_order_relaxed) != SleepState::awake) [[unlikely]] {
      wake(mailbox);
    }
  }
  // Call this after a store that others may be waiting for with watch().
  void notify_watchers(Mailbox& watched) {
    std::atomic_signal_fence(std::memory_order_seq_cst);
    if (watched.watched.load(std::memory_order_relaxed)) [[unlikely]] {
      wake_watchers(watched);
    }
  }

  // Whether another process is asleep until this one changes something.
  bool is_watched() const { return own_.watched.load(std::memory_order_relaxed); }
  void wake_own_watchers() { wake_watchers(own_); }
  // Wakes the thread of this process that is asleep.
  void wake_self() { wake(own_); }

 private:
  void wake_watchers(Mailbox& watched);
  static void wake(Mailbox& mailbox);

  Mailbox& own_;
  const Segment& segment_;
  std::size_t local_rank_;
};

}  // namespace berth::runtime::shm
