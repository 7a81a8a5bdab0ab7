#pragma once

#include <cstddef>
#include <memory>

#include "runtime/mpi/core/comm.hpp"
#include "runtime/transport/shm/shared_memory.hpp"

namespace berth::runtime::mpi {

// Makes zeroed memory that all ranks of `comm` map. It is collective, and the ranks must be on one machine.
// If it fails on one rank, it throws on all.
std::unique_ptr<shm::SharedMemory> share_memory(std::size_t size, Comm& comm);

}  // namespace berth::runtime::mpi
