#pragma once

#include <chrono>
#include <cstdint>

#include "runtime/transport/shm/cpu_occupancy.hpp"
#include "runtime/transport/shm/wakeup.hpp"

namespace berth::runtime::shm {

// Decides how a process passes the time between polls that find nothing. A wait goes through these phases:
//
//   phase      between polls, the process   until
//   spinning   pauses the processor         100 us have passed, or another process of the job is on its CPU
//   yielding   calls sched_yield            10 ms have passed, or on a shared CPU 1 ms for each process there
//   sleeping   sleeps on its futex          it is woken. Each sleep doubles, up to a limit
class WaitPolicy {
 public:
  // The network cannot wake a sleeping process, so a job that has one takes only short sleeps.
  WaitPolicy(const Segment& segment, Wakeup& wakeup, bool has_network);

  // Call this after a poll that found nothing, in a call that blocks. It returns true once for each 100 ms of
  // undisturbed sleep, which is when the caller reports that it is blocked.
  bool pause() {
    if (spins_left_ == 0) return advance();
    --spins_left_;
    relax_cpu();
    return false;
  }

  // Call this after a poll that found work, and at the end of a wait.
  void reset() {
    if (phase_ == Phase::sleeping) wakeup_.cancel_sleep();
    phase_ = Phase::busy;
    spins_left_ = 0;
  }

  // Call this after a poll that found nothing, in a call that must not block, such as MPI_Test. The program
  // may be making that call in a loop, on a CPU that its peer needs.
  void yield_if_needed();
  // Call this after a poll that found work, in such a call.
  void note_useful_test() { empty_tests_ = 0; }

  // Tests `met()` for about as long as a prompt reply takes. If this process shared its CPU at its last wait,
  // it tests only once.
  template <class Condition>
  bool spin_briefly(Condition&& met) const {
    for (std::uint32_t left = brief_spins_; !met(); --left) {
      if (left == 0) return false;
    }
    return true;
  }

  // From now on it is as if the job had a network.
  void expect_network();
  // Turns spinning off, because other threads of this process may need the CPU.
  void expect_threads() { has_threads_ = true; }

 private:
  using Clock = std::chrono::steady_clock;
  // `starting` is the first part of spinning, before the clock has been read.
  enum class Phase { busy, starting, spinning, yielding, sleeping };

  static void relax_cpu() {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    asm volatile("yield");
#endif
  }

  bool shares_cpu() { return occupancy_.processes_on_this_cpu() > 1 || has_threads_ || contention_ > 0; }
  bool advance();
  void yield_or_announce_sleep();
  void announce_sleep();
  bool sleep();

  Wakeup& wakeup_;
  CpuOccupancy occupancy_;
  std::uint32_t brief_spins_ = 0;
  bool has_threads_ = false;
  bool has_network_ = false;
  // How many more yields must be quick before the process spins again.
  std::uint32_t contention_ = 0;
  Phase phase_ = Phase::busy;
  std::uint32_t spins_left_ = 0;
  Clock::time_point waiting_since_;
  Clock::time_point no_yield_before_;
  std::chrono::microseconds first_sleep_;
  std::chrono::microseconds longest_sleep_;
  std::chrono::microseconds next_sleep_{};
  std::chrono::microseconds slept_{};
  std::uint32_t empty_tests_ = 0;
};

}  // namespace berth::runtime::shm
