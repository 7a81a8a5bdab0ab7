#include "runtime/mpi/rma/memory_route.hpp"

#include <algorithm>

#include "runtime/mpi/collectives/collectives.hpp"
#include "runtime/mpi/collectives/share_memory.hpp"
#include "runtime/transport/shm/shared_allocations.hpp"

namespace berth::runtime::mpi {
namespace {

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

std::unique_ptr<MemoryRoute> route_through_memory(std::vector<RankMemory>& parts, std::size_t alignment,
                                                  Comm& comm) {
  const auto unit = static_cast<MPI_Aint>(alignment);
  auto end = static_cast<MPI_Aint>(parts.size() * sizeof(RankLocks));
  for (RankMemory& part : parts) {
    part.base = (end + unit - 1) / unit * unit;
    if (__builtin_add_overflow(part.base, part.size, &end)) fail(MPI_ERR_NO_MEM, "the window is too large");
  }
  auto memory = share_memory(static_cast<std::size_t>(end), comm);
  for (RankMemory& part : parts) part.base += address_of(memory->data());
  return std::make_unique<MemoryRoute>(comm, std::move(memory));
}

std::unique_ptr<MemoryRoute> route_through_allocations(std::vector<RankMemory>& parts, Comm& comm) {
  const auto names = allgather_values(name_allocation(parts[static_cast<std::size_t>(comm.rank)]), comm);
  const auto shared = std::ranges::count_if(names, [](const AllocationName& name) { return name.size > 0; });
  if (shared == 0 || shared + std::ranges::count(parts, 0, &RankMemory::size) < comm.size()) return nullptr;
  std::vector<RankMemory> mapped_parts = parts;
  auto mappings = map_allocations(names, mapped_parts, comm);
  if (std::ranges::count(allgather_values(mappings ? 1 : 0, comm), 0) > 0 || !mappings) return nullptr;
  auto locks = share_memory(parts.size() * sizeof(RankLocks), comm);
  parts = std::move(mapped_parts);
  return std::make_unique<MemoryRoute>(comm, std::move(locks), *std::move(mappings));
}

}  // namespace

MemoryRoute::MemoryRoute(const Comm& comm, std::unique_ptr<shm::SharedMemory> memory,
                         std::vector<shm::SharedMemory> allocations)
    : processes_(group_of(comm.peers)), memory_(std::move(memory)), allocations_(std::move(allocations)) {}

shm::Mailbox& MemoryRoute::mailbox_of(int rank) const {
  return world().transports().endpoint().mailbox_of(processes_[static_cast<std::size_t>(rank)]);
}

template <class Condition>
void MemoryRoute::wait_on(int rank, Condition met) const {
  world().progress.wait_until(
      [&] { return world().transports().endpoint().wakeup().watch(mailbox_of(rank), met); },
      [&] {
        return "the lock of a window on rank " + std::to_string(processes_[static_cast<std::size_t>(rank)]);
      });
}

void MemoryRoute::wake_waiters_of(int rank) const {
  world().transports().endpoint().wakeup().notify_watchers(mailbox_of(rank));
}

Pending MemoryRoute::start(int rank, const Access& access) {
  RankLocks& locks = locks_of(rank);
  if (access.atomic) wait_on(rank, [&] { return locks.try_begin_atomic(); });
  const auto leave = [&] {
    if (!access.atomic) return;
    locks.end_atomic();
    wake_waiters_of(rank);
    world().transports().count_progress();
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

void MemoryRoute::lock(int rank, Lock kind) {
  RankLocks& locks = locks_of(rank);
  const RankLocks::Ticket ticket = locks.take_ticket(kind);
  wait_on(rank, [&] { return locks.is_granted(ticket, kind); });
}

void MemoryRoute::try_lock_shared(int rank, std::byte& answer) {
  answer = static_cast<std::byte>(locks_of(rank).try_lock_shared());
}

void MemoryRoute::unlock(int rank, Lock kind) {
  locks_of(rank).unlock(kind);
  wake_waiters_of(rank);
  world().transports().count_progress();
}

std::unique_ptr<MemoryRoute> route_in_machine(std::vector<RankMemory>& parts,
                                              std::optional<std::size_t> alignment, Comm& comm) {
  return alignment ? route_through_memory(parts, *alignment, comm) : route_through_allocations(parts, comm);
}

}  // namespace berth::runtime::mpi
