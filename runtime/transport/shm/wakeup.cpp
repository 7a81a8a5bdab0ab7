#include "runtime/transport/shm/wakeup.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <bit>
#include <cerrno>

namespace berth::runtime::shm {

// A signal, or a FUTEX_WAKE that was meant for an earlier sleep, must not cut the time short. The caller
// counts on the sleep to outlast the store of a waker that missed the announcement.
bool Wakeup::sleep(std::chrono::microseconds limit) {
  const auto end = (std::chrono::steady_clock::now() + limit).time_since_epoch();
  const auto seconds = std::chrono::floor<std::chrono::seconds>(end);
  const timespec deadline{seconds.count(), std::chrono::nanoseconds(end - seconds).count()};
  for (SleepState state = own_.sleep.load(); state != SleepState::awake; state = own_.sleep.load()) {
    if (::syscall(SYS_futex, &own_.sleep, FUTEX_WAIT_BITSET, state, &deadline, nullptr,
                  FUTEX_BITSET_MATCH_ANY) != 0 &&
        errno == ETIMEDOUT) {
      return false;
    }
  }
  return true;
}

[[gnu::noinline]] bool Wakeup::start_watching(Mailbox& watched) {
  SleepState state = own_.sleep.load(std::memory_order_relaxed);
  if (state == SleepState::awake) return false;
  own_.sleep.compare_exchange_strong(state, SleepState::until_packet_or_change);
  watched.watchers[local_rank_ / 64].fetch_or(std::uint64_t{1} << local_rank_ % 64);
  watched.watched.exchange(true);
  return true;
}

[[gnu::noinline]] void Wakeup::wake_watchers(Mailbox& watched) {
  watched.watched.exchange(false);
  const std::span<Mailbox> mailboxes = segment_.mailboxes();
  for (std::size_t first = 0; first < mailboxes.size(); first += 64) {
    for (std::uint64_t bits = watched.watchers[first / 64].exchange(0); bits != 0; bits &= bits - 1) {
      Mailbox& mailbox = mailboxes[first + static_cast<std::size_t>(std::countr_zero(bits))];
      if (mailbox.sleep.load() == SleepState::until_packet_or_change) wake(mailbox);
    }
  }
}

[[gnu::noinline]] void Wakeup::wake(Mailbox& mailbox) {
  if (mailbox.sleep.exchange(SleepState::awake) != SleepState::awake)
    ::syscall(SYS_futex, &mailbox.sleep, FUTEX_WAKE, 1);
}

}  // namespace berth::runtime::shm
