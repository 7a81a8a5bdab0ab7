#pragma once

#include <cstddef>
#include <span>

#include "runtime/transport/shm/shared_memory.hpp"

// The program's own global and static variables. Those of its shared libraries are not symmetric.
namespace berth::runtime::shmem {

// Returns whole pages, from the first such variable to the last.
std::span<std::byte> writable_globals();
// Whether the bytes are among those that the program cannot change.
bool are_constants(const void* start, std::size_t length);

// Moves the variables to `offset` in `memory`, and keeps their addresses. No other thread may write to them
// meanwhile.
void share_globals(const shm::SharedMemory& memory, std::size_t offset);

}  // namespace berth::runtime::shmem
