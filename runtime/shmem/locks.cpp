#include "runtime/shmem/locks.hpp"

#include "runtime/shmem/access.hpp"
#include "runtime/shmem/waits.hpp"

// Mellor-Crummey and Scott's queue lock, in which each PE waits on its own memory.
namespace berth::runtime::shmem {
namespace {

// A PE's number plus one, so that a lock of zeroes is free.
using Ticket = std::uint32_t;
constexpr Ticket granted = 1U << 31;

struct LockWords {
  // It counts only on the lock's home.
  Ticket last;
  // Who follows this PE, and whether the one before it has let go.
  Ticket next;
};
static_assert(sizeof(LockWords) == sizeof(long));

struct QueueLock {
  explicit QueueLock(long* lock)
      : words(*reinterpret_cast<LockWords*>(lock)),
        home(static_cast<int>(symmetric_offset(lock, sizeof *lock) / sizeof *lock % address_map.pes)) {}

  static int holder_of(Ticket ticket) { return static_cast<int>(ticket & ~granted) - 1; }

  LockWords& words;
  int home;
  Ticket own = static_cast<Ticket>(self().number) + 1;
};

}  // namespace

void set_lock(long* lock) {
  const QueueLock queue(lock);
  const Ticket before = fetch<Op::swap>(inner_call(), &queue.words.last, queue.own, queue.home);
  if (before == 0) return;
  if (before == queue.own) fail("this PE already has the lock, or waits for it");
  update<Op::bit_or>(inner_call(), &queue.words.next, queue.own, QueueLock::holder_of(before));
  self().wait_until([&] { return (look_at(queue.words.next) & granted) != 0; }, QueueLock::holder_of(before));
}

bool try_lock(long* lock) {
  const QueueLock queue(lock);
  if (fetch<Op::swap_if>(inner_call(), &queue.words.last, queue.own, queue.home, 0) == 0) return true;
  self().give_way();
  return false;
}

void clear_lock(long* lock) {
  const QueueLock queue(lock);
  quiet(inner_call());
  const Ticket last = fetch<Op::swap_if>(inner_call(), &queue.words.last, 0, queue.home, queue.own);
  if (last == 0) fail("nobody has the lock");
  if (last != queue.own)
    self().wait_until([&] { return (look_at(queue.words.next) & ~granted) != 0; }, Pe::anyone);
  const Ticket next = std::atomic_ref(queue.words.next).exchange(0);
  if (last != queue.own)
    update<Op::bit_or>(inner_call(), &queue.words.next, granted, QueueLock::holder_of(next));
}

}  // namespace berth::runtime::shmem
