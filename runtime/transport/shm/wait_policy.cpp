#include "runtime/transport/shm/wait_policy.hpp"

#include <sched.h>

#include <algorithm>

namespace berth::runtime::shm {
using namespace std::chrono_literals;
namespace {

constexpr std::uint32_t spins_between_clock_reads = 128;
// spin_briefly() has no pause instruction, which takes longer than half the transfer of a cache line.
constexpr std::uint32_t spins_without_pause = 1024;
constexpr auto spin_time = 100us;
// A process that has a CPU to itself stays awake longer, because waking takes tens of microseconds.
constexpr auto yield_time_alone = 10ms;
constexpr auto yield_time_per_process = 1ms;
// A yield that took this long, for each process on the CPU, went to some program that uses whole time slices.
// The kernel preempts such a program for a process that is woken, but not for one that has yielded. So the
// process sleeps instead of yielding for a while.
constexpr auto costly_yield_per_process = 1ms;
constexpr auto time_without_yields = 20ms;
// A rank that counts as remote, as in another container, may need this very CPU, and CpuOccupancy cannot see
// it. A yield that takes this long shows that some process has run. The CPU then counts as shared, until that
// many yields in a row have been quick.
constexpr auto contended_yield = 4us;
constexpr std::uint32_t quick_yields_to_forget = 64;
// These polls catch the store of a sender that just missed the announcement. See wakeup.hpp.
constexpr std::uint32_t spins_before_sleep = 16;
constexpr auto sleep_before_report = 100ms;
constexpr std::uint32_t empty_tests_between_yields = 4096;
// On a shared CPU, this many tests take a little longer than one switch between processes.
constexpr std::uint32_t empty_tests_between_turns = 128;

}  // namespace

WaitPolicy::WaitPolicy(const Segment& segment, Wakeup& wakeup, bool has_network)
    : wakeup_(wakeup), occupancy_(segment), first_sleep_(1ms), longest_sleep_(sleep_before_report) {
  if (has_network) expect_network();
}

void WaitPolicy::expect_network() {
  has_network_ = true;
  first_sleep_ = 20us;
  next_sleep_ = longest_sleep_ = 1ms;
}

[[gnu::noinline]] bool WaitPolicy::advance() {
  switch (phase_) {
    case Phase::busy:
      if (shares_cpu()) {
        brief_spins_ = 0;
        waiting_since_ = Clock::now();
        yield_or_announce_sleep();
      } else {
        brief_spins_ = spins_without_pause;
        // Most waits end within these spins, and never pay for reading the clock.
        phase_ = Phase::starting;
        spins_left_ = spins_between_clock_reads;
      }
      break;
    case Phase::starting:
      waiting_since_ = Clock::now();
      phase_ = Phase::spinning;
      [[fallthrough]];
    case Phase::spinning:
      if (Clock::now() - waiting_since_ > spin_time || shares_cpu()) {
        yield_or_announce_sleep();
      } else {
        spins_left_ = spins_between_clock_reads;
      }
      break;
    case Phase::yielding: yield_or_announce_sleep(); break;
    case Phase::sleeping: return sleep();
  }
  return false;
}

void WaitPolicy::yield_or_announce_sleep() {
  const auto before = Clock::now();
  const int processes = occupancy_.processes_on_this_cpu();
  const auto yield_time = processes > 1 ? processes * yield_time_per_process : yield_time_alone;
  if (before < no_yield_before_ || before - waiting_since_ > yield_time) return announce_sleep();
  phase_ = Phase::yielding;
  ::sched_yield();
  const auto after = Clock::now();
  if (after - before > processes * costly_yield_per_process) no_yield_before_ = after + time_without_yields;
  if (has_network_ && after - before > contended_yield) {
    contention_ = quick_yields_to_forget;
  } else if (contention_ > 0) {
    --contention_;
  }
}

void WaitPolicy::announce_sleep() {
  phase_ = Phase::sleeping;
  next_sleep_ = first_sleep_;
  slept_ = {};
  spins_left_ = spins_before_sleep;
  wakeup_.announce_sleep();
}

bool WaitPolicy::sleep() {
  if (wakeup_.sleep(next_sleep_)) {
    // The waker has withdrawn the announcement, and its change may not be the one that the caller needs.
    announce_sleep();
    return false;
  }
  slept_ += next_sleep_;
  next_sleep_ = std::min(2 * next_sleep_, longest_sleep_);
  if (slept_ < sleep_before_report) return false;
  slept_ = {};
  return true;
}

// A program that only waits needs a yield at once. But one that tests between short pieces of work would
// spend all its time switching. So the first empty test yields, and the later ones seldom do.
void WaitPolicy::yield_if_needed() {
  const std::uint32_t period = shares_cpu() ? empty_tests_between_turns : empty_tests_between_yields;
  const bool is_first = empty_tests_ == 0 && period == empty_tests_between_turns;
  if (++empty_tests_ % period == 0 || is_first) ::sched_yield();
}

}  // namespace berth::runtime::shm
