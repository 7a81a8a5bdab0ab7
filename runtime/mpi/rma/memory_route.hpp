#pragma once

#include <memory>
#include <vector>

#include "runtime/mpi/rma/rank_locks.hpp"
#include "runtime/mpi/rma/window.hpp"

namespace berth::runtime::mpi {

// The route among ranks of one machine that all map each other's memory. No access or lock needs its target's
// help.
class MemoryRoute final : public Route {
 public:
  // `memory` starts with the RankLocks of each rank. The ranks' memory follows, unless it is in
  // `allocations`.
  MemoryRoute(const Comm& comm, std::unique_ptr<shm::SharedMemory> memory,
              std::vector<shm::SharedMemory> allocations = {});

  Pending start(int rank, const Access& access) override;
  void request_flush(int /*rank*/) override { std::atomic_thread_fence(std::memory_order_seq_cst); }
  void await(int /*rank*/) override {}
  void lock(int rank, Lock kind) override;
  void try_lock_shared(int rank, std::byte& answer) override;
  void unlock(int rank, Lock kind) override;

  RankLocks& locks_of(int rank) const { return reinterpret_cast<RankLocks*>(memory_->data())[rank]; }
  // Wakes the ranks that wait for one of those locks. Any thread may call this.
  void wake_waiters_of(int rank) const;

 private:
  shm::Mailbox& mailbox_of(int rank) const;
  template <class Condition>
  void wait_on(int rank, Condition met) const;

  Group processes_;
  std::unique_ptr<shm::SharedMemory> memory_;
  // This process's mappings of the other ranks' allocations.
  std::vector<shm::SharedMemory> allocations_;
};

// This is collective, needs all ranks on one machine, and sets the base of each rank's part. With an
// alignment, it makes the parts' memory. Without one, it maps what the ranks have from MPI_Alloc_mem, and
// returns null on all of them if any cannot.
std::unique_ptr<MemoryRoute> route_in_machine(std::vector<RankMemory>& parts,
                                              std::optional<std::size_t> alignment, Comm& comm);

}  // namespace berth::runtime::mpi
