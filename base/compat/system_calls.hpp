#pragma once

#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>

// The headers in this folder do without what Linux 3.10 and glibc 2.17 lack. Each uses the newer system call
// where the running kernel has it. They include nothing else of berth's, so that the MPI library and the
// plugin for pbs_mom can use them too, and they report a fault as a system call does, through errno.
namespace berth::compat {

// Older kernel headers lack these numbers, which are the same on all architectures that berth supports.
constexpr long pidfd_send_signal_call = 424;
constexpr long pidfd_open_call = 434;
constexpr long close_range_call = 436;

// Says whether the system call that has just failed is unknown to the kernel. The filters of older container
// runtimes answer EPERM to a call that they do not know.
inline bool call_is_missing() { return errno == ENOSYS || errno == EPERM; }

}  // namespace berth::compat
