#pragma once

#include <chrono>
#include <cstdint>

#include "runtime/transport/shm/endpoint.hpp"

namespace berth::shm {

// Decides how a process passes the time between looks for work: it spins while it has a core to itself,
// then yields, then sleeps.
class Idler {
 public:
  // Nothing wakes a sleeper for the network, so with one its naps are short.
  Idler(Endpoint& endpoint, bool has_network);

  // After a look that found nothing, in a call that blocks. True now and then in a long sleep.
  bool pause() {
    if (spins_left_ == 0) return advance();
    --spins_left_;
    relax_cpu();
    return false;
  }

  // After a look that found work, and at the end of a wait.
  void reset() {
    if (stage_ == Stage::sleeping) endpoint_.cancel_sleep();
    stage_ = Stage::busy;
    spins_left_ = 0;
  }

  // After a look that found nothing, in a call that must return. The program may be polling in a loop.
  void give_way();

  // Spins for about as long as a quick answer takes, if this process had a CPU to itself at its last wait.
  template <class Condition>
  bool spin_briefly(Condition&& met) const {
    for (std::uint32_t left = brief_spins_; !met(); --left) {
      if (left == 0) return false;
    }
    return true;
  }

  // Other threads may want this CPU, so there is no more spinning.
  void expect_threads() { has_threads_ = true; }

 private:
  using Clock = std::chrono::steady_clock;
  enum class Stage { busy, starting, spinning, yielding, sleeping };

  static void relax_cpu() {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    asm volatile("yield");
#endif
  }

  bool shares_cpu() { return endpoint_.processes_on_cpu() > 1 || has_threads_; }
  bool advance();
  bool nap();
  void yield_or_doze();
  void doze();

  Endpoint& endpoint_;
  std::uint32_t brief_spins_ = 0;
  bool has_threads_ = false;
  Stage stage_ = Stage::busy;
  std::uint32_t spins_left_ = 0;
  Clock::time_point since_;
  Clock::time_point no_yield_before_;
  std::chrono::microseconds first_nap_;
  std::chrono::microseconds longest_nap_;
  std::chrono::microseconds nap_{};
  std::chrono::microseconds slept_{};
  std::uint32_t vain_polls_ = 0;
};

}  // namespace berth::shm
