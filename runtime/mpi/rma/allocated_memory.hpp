#pragma once

#include <cstddef>
#include <memory>

#include "runtime/mpi/common/types.hpp"
#include "runtime/transport/shm/shared_memory.hpp"

// MPI_Alloc_mem gives shared memory where it can, so that the other ranks can map a window that is later made
// of it.
namespace berth::runtime::mpi {

// Returns the shared memory from MPI_Alloc_mem that holds all of these bytes, or null.
const shm::SharedMemory* shared_allocation_at(Address start, std::size_t size);

// Returns memory for std::free.
void* allocate_private(std::size_t size, std::size_t alignment);

}  // namespace berth::runtime::mpi
