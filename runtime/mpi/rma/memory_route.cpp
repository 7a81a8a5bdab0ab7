#include <algorithm>
#include <atomic>

#include "runtime/mpi/collectives/collectives.hpp"
#include "runtime/mpi/collectives/share_memory.hpp"
#include "runtime/mpi/rma/window.hpp"
#include "runtime/transport/shm/shared_allocations.hpp"

namespace berth::runtime::mpi {
namespace {

// The shared memory starts with one of these for each rank, and the ranks' memory follows unless they
// have brought their own.
struct alignas(shm::line_pair) RankLocks {
  // MPI_Win_lock is a reader-writer ticket lock. The low halves count exclusive locks, and the high halves
  // shared ones.
  std::atomic<std::uint64_t> asked;
  std::atomic<std::uint64_t> released;
  // A spin lock, which is held during an atomic access.
  std::atomic<bool> busy;
};

std::uint64_t ticket_step(Lock kind) { return kind == Lock::exclusive ? 1 : std::uint64_t{1} << 32; }

// Every rank maps all the memory, so no access or lock needs its target's help.
class MemoryRoute final : public Route {
 public:
  MemoryRoute(const Comm& comm, std::unique_ptr<shm::SharedMemory> memory,
              std::vector<shm::SharedMemory> allocations = {})
      : comm_(comm), memory_(std::move(memory)), allocations_(std::move(allocations)) {}

  std::shared_ptr<const Reply> start(int rank, const Access& access) override {
    std::atomic<bool>& busy = locks_of(rank).busy;
    if (access.atomic) wait_on(rank, [&] { return !busy.exchange(true, std::memory_order_acquire); });
    const auto leave = [&] {
      if (!access.atomic) return;
      busy.store(false, std::memory_order_release);
      notify(rank);
    };
    try {
      apply(access, access.target.type->element);
    } catch (const std::bad_alloc&) {
      leave();
      throw;
    }
    leave();
    return nullptr;
  }

  void request_flush(int /*rank*/) override { std::atomic_thread_fence(std::memory_order_seq_cst); }
  void await(int /*rank*/) override {}

  void lock(int rank, Lock kind) override {
    RankLocks& locks = locks_of(rank);
    const std::uint64_t ticket = locks.asked.fetch_add(ticket_step(kind));
    // An exclusive lock waits for all earlier locks, and a shared one only for the exclusive ones.
    const std::uint64_t mask = kind == Lock::exclusive ? ~std::uint64_t{0} : 0xffffffff;
    wait_on(rank, [&] { return ((locks.released.load() ^ ticket) & mask) == 0; });
  }

  void lock_all() override {
    for (int rank = 0; rank < comm_.size(); ++rank) lock(rank, Lock::shared);
  }

  void unlock(int rank, Lock kind) override {
    locks_of(rank).released.fetch_add(ticket_step(kind));
    notify(rank);
  }

 private:
  RankLocks& locks_of(int rank) const { return reinterpret_cast<RankLocks*>(memory_->data())[rank]; }
  shm::Mailbox& mailbox_of(int rank) const {
    return world().transports().endpoint().mailbox_of(comm_.peer(rank).process);
  }

  template <class Condition>
  void wait_on(int rank, Condition met) const {
    world().progress.wait_until(
        [&] { return world().transports().endpoint().wakeup().watch(mailbox_of(rank), met); },
        [&] { return "the lock of a window on rank " + std::to_string(comm_.peer(rank).process); });
  }

  void notify(int rank) const {
    world().transports().endpoint().wakeup().notify_watchers(mailbox_of(rank));
    world().transports().count_progress();
  }

  const Comm& comm_;
  std::unique_ptr<shm::SharedMemory> memory_;
  // This process's mappings of the other ranks' allocations.
  std::vector<shm::SharedMemory> allocations_;
};

using shm::AllocationName;

// Names the shared allocation that holds a rank's part of a window. The size is zero if there is none.
AllocationName name_allocation(const RankMemory& part) {
  const AllocationName* const name =
      part.size > 0 ? shm::shared_allocation_at(pointer_to(part.base), static_cast<std::size_t>(part.size))
                    : nullptr;
  return name != nullptr ? *name : AllocationName{};
}

// Maps the other ranks' allocations, and moves the bases in `parts` there. Returns nothing if it cannot.
std::optional<std::vector<shm::SharedMemory>> map_allocations(const std::vector<AllocationName>& names,
                                                              std::vector<RankMemory>& parts,
                                                              const Comm& comm) {
  std::vector<shm::SharedMemory> mappings;
  for (int rank = 0; rank < comm.size(); ++rank) {
    const AllocationName& name = names[static_cast<std::size_t>(rank)];
    if (rank == comm.rank || name.size == 0) continue;
    auto mapping = shm::map_allocation(world().transports().direct_copy(), comm.peer(rank).process, name);
    if (!mapping) return std::nullopt;
    parts[static_cast<std::size_t>(rank)].base += address_of(mapping->data()) - address_of(name.start);
    mappings.push_back(*std::move(mapping));
  }
  return mappings;
}

}  // namespace

std::unique_ptr<Route> route_through_memory(Window& window, bool contiguous) {
  constexpr auto line = static_cast<MPI_Aint>(shm::line_pair);
  auto end = static_cast<MPI_Aint>(window.rank_memories.size() * sizeof(RankLocks));
  for (RankMemory& part : window.rank_memories) {
    part.base = contiguous ? end : (end + line - 1) / line * line;
    if (__builtin_add_overflow(part.base, part.size, &end)) fail(MPI_ERR_NO_MEM, "the window is too large");
  }
  auto memory = share_memory(static_cast<std::size_t>(end), window.comm);
  for (RankMemory& part : window.rank_memories) part.base += address_of(memory->data());
  return std::make_unique<MemoryRoute>(window.comm, std::move(memory));
}

// The exchanges use the program's communicator, since that may have a collective region already.
std::unique_ptr<Route> route_through_allocations(Window& window, Comm& comm) {
  std::vector<RankMemory> parts = window.rank_memories;
  const auto names = allgather_values(name_allocation(window.memory_of(comm.rank)), comm);
  const auto shared = std::ranges::count_if(names, [](const AllocationName& name) { return name.size > 0; });
  if (shared == 0 || shared + std::ranges::count(parts, 0, &RankMemory::size) < comm.size()) return nullptr;
  auto mappings = map_allocations(names, parts, comm);
  if (std::ranges::count(allgather_values(mappings ? 1 : 0, comm), 0) > 0 || !mappings) return nullptr;
  auto locks = share_memory(parts.size() * sizeof(RankLocks), comm);
  window.rank_memories = std::move(parts);
  return std::make_unique<MemoryRoute>(window.comm, std::move(locks), *std::move(mappings));
}

}  // namespace berth::runtime::mpi
