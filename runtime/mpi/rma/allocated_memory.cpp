#include "runtime/mpi/rma/allocated_memory.hpp"

#include <algorithm>
#include <cstdlib>

#include "runtime/mpi/api.hpp"
#include "runtime/transport/shm/shared_allocations.hpp"

// MPI_Alloc_mem gives shared memory where it can, so that the other ranks can map a window or a send buffer
// that lies in it.
namespace berth::runtime::mpi {
namespace {

bool has_peers_that_may_map() {
  Transports& transports = world().transports();
  return transports.segment().members().size() > 1 && transports.direct_copy().may_reach(world().self());
}

}  // namespace

void* allocate_private(std::size_t size, std::size_t alignment) {
  void* memory = nullptr;
  if (::posix_memalign(&memory, alignment, std::max<std::size_t>(size, 1)) != 0) throw std::bad_alloc();
  return memory;
}

void api::alloc_mem(MPI_Aint size, const Info& hints, void*& memory) {
  if (size < 0) reject(MPI_ERR_ARG, "the size", size, "which is negative");
  const auto bytes = static_cast<std::size_t>(size);
  const std::size_t alignment = minimum_alignment(hints);
  void* const shared = bytes > 0 && alignment <= shm::page && has_peers_that_may_map()
                           ? shm::try_allocate_shared(bytes)
                           : nullptr;
  memory = shared != nullptr ? shared : allocate_private(bytes, alignment);
}

void api::free_mem(void* memory) {
  if (!shm::try_free_shared(memory)) std::free(memory);
}

}  // namespace berth::runtime::mpi
