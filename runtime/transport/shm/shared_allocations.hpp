#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <utility>

#include "runtime/transport/shm/direct_copy.hpp"
#include "runtime/transport/shm/shared_memory.hpp"

// Memory that a program allocates, and that the machine's other processes can map. MPI_Alloc_mem gives it. A
// long message from it is copied once, with no system call, and a window on it needs no messages.
namespace berth::runtime::shm {

// Names an allocation for the other processes.
struct AllocationName {
  OpenFile file;
  // The process's allocations are numbered from 1, since descriptors and inode numbers are reused.
  std::uint64_t serial = 0;
  // Its address in the process that made it.
  std::byte* start = nullptr;
  std::size_t size = 0;
};

// Returns null if the memory cannot be shared. It then has to come from the heap.
std::byte* try_allocate_shared(std::size_t size);
// Returns false, having done nothing, if no shared allocation starts there.
bool try_free_shared(const void* start);
// Returns the shared allocation that holds all of these bytes, or null.
const AllocationName* shared_allocation_at(const std::byte* start, std::size_t size);

// Maps a peer's allocation. Returns nothing if that is not possible.
std::optional<SharedMemory> map_allocation(const DirectCopy& direct_copy, ProcessId peer,
                                           const AllocationName& name);

// Keeps mappings of the peers' allocations, since a program usually sends from the same ones again.
class AllocationMappings {
 public:
  // Returns where the allocation starts in this process, or null. The address is valid until the next call.
  const std::byte* find(const DirectCopy& direct_copy, ProcessId peer, const AllocationName& name);

 private:
  struct Mapping {
    std::uint64_t serial = 0;
    // It is empty if the allocation could not be mapped.
    std::optional<SharedMemory> memory;
  };

  // The key is the peer and its descriptor, so a new allocation replaces one that the peer has freed.
  std::map<std::pair<ProcessId, std::int64_t>, Mapping> mappings_;
};

}  // namespace berth::runtime::shm
