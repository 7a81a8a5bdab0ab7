#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>

namespace berth::launch {

// Gives the address of the shared library's function that was called by the instruction before
// `return_address`. The thread must be stopped with ptrace.
//
// A function that ends in a tail call leaves no frame, and in an optimised build many of MPI's and
// OpenSHMEM's do. The caller's code still says which one it called. This follows a call through the procedure
// linkage table or the global offset table, on x86-64 only. For any other call it gives nothing.
std::optional<std::uint64_t> library_call_target(pid_t thread, std::uint64_t return_address);

}  // namespace berth::launch
