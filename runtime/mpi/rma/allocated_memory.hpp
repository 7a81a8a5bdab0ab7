#pragma once

#include <cstddef>

namespace berth::runtime::mpi {

// Returns memory for std::free.
void* allocate_private(std::size_t size, std::size_t alignment);

}  // namespace berth::runtime::mpi
