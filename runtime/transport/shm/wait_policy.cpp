#include "runtime/transport/shm/wait_policy.hpp"

#include <sched.h>

#include <algorithm>

namespace berth::shm {
using namespace std::chrono_literals;
namespace {

constexpr std::uint32_t spins_between_clock_reads = 128;
// A pause instruction takes longer than half a line transfer.
constexpr std::uint32_t spins_without_pause = 1024;
constexpr auto spin_time = 100us;
// A process with its own core stays awake longer: waking takes tens of microseconds.
constexpr auto yield_time_alone = 10ms;
// For each process on the CPU, as is the next.
constexpr auto yield_time_shared = 1ms;
// A yield this long went to a process that uses whole time slices. A sleeper gets the core back from
// such a one when it is woken, but a yielder does not.
constexpr auto costly_yield = 1ms;
constexpr auto yield_ban = 20ms;
// Time for a sender that just missed the announcement to finish its store.
constexpr std::uint32_t spins_before_sleep = 16;
constexpr auto long_sleep = 100ms;
constexpr std::uint32_t vain_polls_between_yields = 4096;

}  // namespace

Idler::Idler(Endpoint& endpoint, bool has_network)
    : endpoint_(endpoint),
      first_nap_(has_network ? 20us : 1ms),
      longest_nap_(has_network ? 1ms : long_sleep) {}

[[gnu::noinline]] bool Idler::advance() {
  switch (stage_) {
    case Stage::busy:
      if (shares_cpu()) {
        brief_spins_ = 0;
        since_ = Clock::now();
        yield_or_doze();
      } else {
        brief_spins_ = spins_without_pause;
        // Most waits end before the clock is read.
        stage_ = Stage::starting;
        spins_left_ = spins_between_clock_reads;
      }
      break;
    case Stage::starting:
      since_ = Clock::now();
      stage_ = Stage::spinning;
      [[fallthrough]];
    case Stage::spinning:
      if (Clock::now() - since_ > spin_time || shares_cpu()) {
        yield_or_doze();
      } else {
        spins_left_ = spins_between_clock_reads;
      }
      break;
    case Stage::yielding: yield_or_doze(); break;
    case Stage::sleeping: return nap();
  }
  return false;
}

bool Idler::nap() {
  if (endpoint_.sleep(nap_)) {
    doze();
    return false;
  }
  slept_ += nap_;
  nap_ = std::min(2 * nap_, longest_nap_);
  if (slept_ < long_sleep) return false;
  slept_ = {};
  return true;
}

void Idler::yield_or_doze() {
  const auto before = Clock::now();
  const int sharers = endpoint_.processes_on_cpu();
  if (before < no_yield_before_ ||
      before - since_ > (sharers > 1 ? sharers * yield_time_shared : yield_time_alone)) {
    return doze();
  }
  stage_ = Stage::yielding;
  ::sched_yield();
  if (const auto after = Clock::now(); after - before > sharers * costly_yield)
    no_yield_before_ = after + yield_ban;
}

void Idler::doze() {
  stage_ = Stage::sleeping;
  nap_ = first_nap_;
  slept_ = {};
  spins_left_ = spins_before_sleep;
  endpoint_.announce_sleep();
}

void Idler::give_way() {
  if (shares_cpu() || ++vain_polls_ % vain_polls_between_yields == 0) ::sched_yield();
}

}  // namespace berth::shm
