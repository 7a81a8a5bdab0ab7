#include "runtime/shmem/locks.hpp"

#include "runtime/shmem/access.hpp"
#include "runtime/shmem/waits.hpp"

// Mellor-Crummey and Scott's queue lock, in which each PE waits on its own memory.
namespace berth::runtime::shmem {
namespace {

// A PE in the queue is named by its number plus one, so that a lock of all zeroes is free.
using QueueId = std::uint32_t;
constexpr QueueId granted = 1U << 31;

struct LockWords {
  // The last PE in the queue. Only the word on the lock's home PE is used.
  QueueId last;
  // The PE that follows this one in the queue. The bit `granted` is set when this PE gets the lock.
  QueueId next;
};
static_assert(sizeof(LockWords) == sizeof(long));

struct QueueLock {
  explicit QueueLock(long* lock)
      : words(*reinterpret_cast<LockWords*>(lock)),
        home(static_cast<int>(symmetric_offset(lock, sizeof *lock) / sizeof *lock % address_map.pes)) {}

  static int holder_of(QueueId id) { return static_cast<int>(id & ~granted) - 1; }

  LockWords& words;
  int home;
  QueueId own = static_cast<QueueId>(self().number) + 1;
};

}  // namespace

void set_lock(long* lock) {
  const QueueLock queue(lock);
  const QueueId before = fetch<AtomicOp::swap>(inner_call(), &queue.words.last, queue.own, queue.home);
  if (before == 0) return;
  if (before == queue.own) fail("this PE already has the lock, or waits for it");
  update<AtomicOp::bit_or>(inner_call(), &queue.words.next, queue.own, QueueLock::holder_of(before));
  self().wait_until([&] { return (load_acquire(queue.words.next) & granted) != 0; },
                    QueueLock::holder_of(before));
}

bool try_lock(long* lock) {
  const QueueLock queue(lock);
  if (fetch<AtomicOp::compare_swap>(inner_call(), &queue.words.last, queue.own, queue.home, 0) == 0)
    return true;
  self().poll_and_yield();
  return false;
}

void clear_lock(long* lock) {
  const QueueLock queue(lock);
  quiet(inner_call());
  const QueueId last =
      fetch<AtomicOp::compare_swap>(inner_call(), &queue.words.last, 0, queue.home, queue.own);
  if (last == 0) fail("nobody has the lock");
  if (last != queue.own)
    self().wait_until([&] { return (load_acquire(queue.words.next) & ~granted) != 0; }, Pe::anyone);
  const QueueId next = std::atomic_ref(queue.words.next).exchange(0);
  if (last != queue.own)
    update<AtomicOp::bit_or>(inner_call(), &queue.words.next, granted, QueueLock::holder_of(next));
}

}  // namespace berth::runtime::shmem
