#include "runtime/transport/shm/shared_allocations.hpp"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <functional>
#include <system_error>

namespace berth::runtime::shm {
namespace {

// Each shared allocation keeps a file descriptor open, and the program needs most of those itself.
constexpr std::size_t max_shared_allocations = 64;
// Linux allows a process about 65,000 mappings.
constexpr std::size_t max_kept_mappings = 4096;

struct OwnAllocation {
  SharedMemory memory;
  AllocationName name;
  pid_t maker;
};

// They are in descending order of address, so that lower_bound() finds the one that may hold an address.
using OwnAllocations = std::map<const void*, OwnAllocation, std::greater<>>;

// The table is never destroyed, because programs read their memory after MPI_Finalize.
OwnAllocations& own_allocations() {
  static auto* const allocations = new OwnAllocations;
  return *allocations;
}

// Shared memory is a file. To pass the limit on a file's size would kill the process, and the kernel would
// promise a size that the machine does not have.
bool fits_in_shared_file(std::size_t size) {
  rlimit limit{};
  return ::getrlimit(RLIMIT_FSIZE, &limit) == 0 && size <= limit.rlim_cur &&
         size / page < static_cast<std::size_t>(::sysconf(_SC_PHYS_PAGES));
}

}  // namespace

std::byte* try_allocate_shared(std::size_t size) {
  static std::uint64_t last_serial = 0;
  if (own_allocations().size() == max_shared_allocations || !fits_in_shared_file(size)) return nullptr;
  try {
    SharedMemory memory(size);
    const AllocationName name{name_open_file(memory.descriptor()), ++last_serial, memory.data(), size};
    own_allocations().emplace(name.start, OwnAllocation{std::move(memory), name, ::getpid()});
    return name.start;
  } catch (const std::system_error&) {
    return nullptr;
  }
}

bool try_free_shared(const void* start) {
  const auto found = own_allocations().find(start);
  if (found == own_allocations().end()) return false;
  // The peers' mappings would keep the pages. A forked child must leave them to its parent.
  const OwnAllocation& allocation = found->second;
  if (allocation.maker == ::getpid()) ::madvise(allocation.name.start, allocation.name.size, MADV_REMOVE);
  own_allocations().erase(found);
  return true;
}

const AllocationName* shared_allocation_at(const std::byte* start, std::size_t size) {
  const auto found = own_allocations().lower_bound(start);
  if (found == own_allocations().end()) return nullptr;
  const AllocationName& name = found->second.name;
  return static_cast<std::size_t>(start - name.start) + size <= name.size ? &name : nullptr;
}

std::optional<SharedMemory> map_allocation(const DirectCopy& direct_copy, ProcessId peer,
                                           const AllocationName& name) {
  Descriptor file = direct_copy.open(peer, name.file);
  if (!file) return std::nullopt;
  try {
    SharedMemory memory(name.size, std::move(file));
    memory.close_descriptor();
    return memory;
  } catch (const std::system_error&) {
    return std::nullopt;
  }
}

const std::byte* AllocationMappings::find(const DirectCopy& direct_copy, ProcessId peer,
                                          const AllocationName& name) {
  if (mappings_.size() > max_kept_mappings) mappings_.clear();
  Mapping& mapping = mappings_[{peer, name.file.descriptor}];
  if (std::exchange(mapping.serial, name.serial) != name.serial) {
    mapping.memory.reset();
    if (auto memory = map_allocation(direct_copy, peer, name)) mapping.memory.emplace(*std::move(memory));
  }
  return mapping.memory ? mapping.memory->data() : nullptr;
}

}  // namespace berth::runtime::shm
