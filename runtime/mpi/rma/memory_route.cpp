#include <atomic>

#include "runtime/mpi/collectives/share_memory.hpp"
#include "runtime/mpi/rma/window.hpp"

namespace berth::mpi {
namespace {

// One for each rank, ahead of the window's own memory.
struct alignas(shm::line_pair) Guards {
  // A ticket lock. The low halves count exclusive locks, and the high halves shared ones.
  std::atomic<std::uint64_t> asked;
  std::atomic<std::uint64_t> released;
  // During an atomic access.
  std::atomic<bool> busy;
};

std::uint64_t ticket_step(Lock kind) { return kind == Lock::exclusive ? 1 : std::uint64_t{1} << 32; }

// Every rank maps all the memory, so no access or lock needs its target's help.
class MemoryRoute final : public Route {
 public:
  MemoryRoute(const Comm& comm, std::unique_ptr<shm::SharedMemory> memory)
      : comm_(comm), memory_(std::move(memory)) {}

  std::shared_ptr<const Reply> start(int rank, const Access& access) override {
    std::atomic<bool>& busy = guards_of(rank).busy;
    if (access.atomic) wait_on(rank, [&] { return !busy.exchange(true, std::memory_order_acquire); });
    const auto leave = [&] {
      if (!access.atomic) return;
      busy.store(false, std::memory_order_release);
      alert(rank);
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
    Guards& guards = guards_of(rank);
    const std::uint64_t ticket = guards.asked.fetch_add(ticket_step(kind));
    const std::uint64_t that_matter = kind == Lock::exclusive ? ~std::uint64_t{0} : 0xffffffff;
    wait_on(rank, [&] { return ((guards.released.load() ^ ticket) & that_matter) == 0; });
  }

  void unlock(int rank, Lock kind) override {
    guards_of(rank).released.fetch_add(ticket_step(kind));
    alert(rank);
  }

 private:
  Guards& guards_of(int rank) const { return reinterpret_cast<Guards*>(memory_->data())[rank]; }
  shm::Mailbox& mailbox_of(int rank) const {
    return world().messenger.endpoint().mailbox_of(comm_.peer(rank).process);
  }

  template <class Condition>
  void wait_on(int rank, Condition met) const {
    world().messenger.wait_until(
        [&] { return world().messenger.endpoint().watch(mailbox_of(rank), met); },
        [&] { return "the lock of a window on rank " + std::to_string(comm_.peer(rank).process); });
  }

  void alert(int rank) const {
    world().messenger.endpoint().alert_watchers(mailbox_of(rank));
    world().messenger.count_step();
  }

  const Comm& comm_;
  std::unique_ptr<shm::SharedMemory> memory_;
};

}  // namespace

std::unique_ptr<Route> route_through_memory(Window& window, bool contiguous) {
  constexpr auto line = static_cast<MPI_Aint>(shm::line_pair);
  auto end = static_cast<MPI_Aint>(window.exposures.size() * sizeof(Guards));
  for (Exposure& exposure : window.exposures) {
    exposure.base = contiguous ? end : (end + line - 1) / line * line;
    if (__builtin_add_overflow(exposure.base, exposure.size, &end))
      fail(MPI_ERR_NO_MEM, "the window is too large");
  }
  auto memory = share_memory(static_cast<std::size_t>(end), window.comm);
  for (Exposure& exposure : window.exposures) exposure.base += address_of(memory->data());
  return std::make_unique<MemoryRoute>(window.comm, std::move(memory));
}

}  // namespace berth::mpi
