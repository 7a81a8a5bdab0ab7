#include "runtime/mpi/rma/allocated_memory.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <map>
#include <system_error>

#include "runtime/mpi/api.hpp"

namespace berth::runtime::mpi {
namespace {

// Each shared allocation keeps a file descriptor open, and the program needs most of those itself.
constexpr std::size_t max_shared_allocations = 64;

// They are in descending order of address, so that lower_bound() finds the one that may hold an address.
using SharedAllocations = std::map<Address, shm::SharedMemory, std::greater<>>;

// The table is never destroyed, because programs read their memory after MPI_Finalize.
SharedAllocations& shared_allocations() {
  static auto* const allocations = new SharedAllocations;
  return *allocations;
}

// Shared memory is a file. To pass the limit on a file's size would kill the process, and the kernel would
// promise a size that the machine does not have.
bool fits_in_shared_file(std::size_t size) {
  rlimit limit{};
  return ::getrlimit(RLIMIT_FSIZE, &limit) == 0 && size <= limit.rlim_cur &&
         size / shm::page < static_cast<std::size_t>(::sysconf(_SC_PHYS_PAGES));
}

void* try_allocate_shared(std::size_t size) {
  Transports& transports = world().transports();
  if (transports.segment().members().size() == 1 || !transports.direct_copy().may_reach(world().self()) ||
      shared_allocations().size() == max_shared_allocations || !fits_in_shared_file(size)) {
    return nullptr;
  }
  try {
    shm::SharedMemory memory(size);
    std::byte* const start = memory.data();
    shared_allocations().emplace(address_of(start), std::move(memory));
    return start;
  } catch (const std::system_error&) {
    return nullptr;
  }
}

}  // namespace

const shm::SharedMemory* shared_allocation_at(Address start, std::size_t size) {
  const auto found = shared_allocations().lower_bound(start);
  if (found == shared_allocations().end()) return nullptr;
  return static_cast<std::size_t>(start - found->first) + size <= found->second.size() ? &found->second
                                                                                       : nullptr;
}

void* allocate_private(std::size_t size, std::size_t alignment) {
  void* memory = nullptr;
  if (::posix_memalign(&memory, alignment, std::max<std::size_t>(size, 1)) != 0) throw std::bad_alloc();
  return memory;
}

void api::alloc_mem(MPI_Aint size, const Info& hints, void*& memory) {
  if (size < 0) reject(MPI_ERR_ARG, "the size", size, "which is negative");
  const auto bytes = static_cast<std::size_t>(size);
  const std::size_t alignment = minimum_alignment(hints);
  void* const shared = bytes > 0 && alignment <= shm::page ? try_allocate_shared(bytes) : nullptr;
  memory = shared != nullptr ? shared : allocate_private(bytes, alignment);
}

void api::free_mem(void* memory) {
  if (shared_allocations().erase(address_of(memory)) == 0) std::free(memory);
}

}  // namespace berth::runtime::mpi
