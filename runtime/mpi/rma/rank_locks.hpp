#pragma once

#include <atomic>
#include <cstdint>

#include "runtime/mpi/rma/access.hpp"
#include "runtime/transport/shm/ring.hpp"

namespace berth::runtime::mpi {

// The locks on one rank's part of a window. They lie in memory that the ranks of its machine share.
//
// MPI_Win_lock is a reader-writer ticket lock. The low halves of its two words count exclusive locks, and the
// high halves shared ones.
class alignas(shm::line_pair) RankLocks {
 public:
  using Ticket = std::uint64_t;

  Ticket take_ticket(Lock kind) { return asked_.fetch_add(step_for(kind)); }
  // An exclusive lock waits for all earlier locks, and a shared one only for the exclusive ones.
  bool is_granted(Ticket ticket, Lock kind) const {
    const Ticket mask = kind == Lock::exclusive ? ~Ticket{0} : 0xffffffff;
    return ((released_.load() ^ ticket) & mask) == 0;
  }
  bool try_lock_shared() {
    for (Ticket ticket = asked_.load(); is_granted(ticket, Lock::shared);) {
      if (asked_.compare_exchange_weak(ticket, ticket + step_for(Lock::shared))) return true;
    }
    return false;
  }
  void unlock(Lock kind) { released_.fetch_add(step_for(kind)); }

  // This is a spin lock, which is held during an atomic access.
  bool try_begin_atomic() { return !is_busy_.exchange(true, std::memory_order_acquire); }
  void end_atomic() { is_busy_.store(false, std::memory_order_release); }

 private:
  static Ticket step_for(Lock kind) { return kind == Lock::exclusive ? 1 : Ticket{1} << 32; }

  std::atomic<Ticket> asked_;
  std::atomic<Ticket> released_;
  std::atomic<bool> is_busy_;
};

}  // namespace berth::runtime::mpi
