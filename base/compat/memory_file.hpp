#pragma once

#include <fcntl.h>
#include <linux/memfd.h>

#include <cstdlib>
#include <string>

#include "base/compat/system_calls.hpp"

namespace berth::compat {

// Opens a new, empty file that lives in memory, has no name, and closes on exec. Returns -1 on a fault.
// Before Linux 3.17 the file is in /dev/shm, where it counts against that mount's size and cannot be sealed.
inline int open_memory_file(const char* label, unsigned memfd_flags = 0) {
  const auto memfd = static_cast<int>(::syscall(__NR_memfd_create, label, MFD_CLOEXEC | memfd_flags));
  if (memfd >= 0 || !call_is_missing()) return memfd;
  std::string path = std::string("/dev/shm/") + label + ".XXXXXX";
  const int file = ::mkostemp(path.data(), O_CLOEXEC);
  if (file >= 0) ::unlink(path.c_str());
  return file;
}

// Keeps anyone from changing the size of a file that was opened with MFD_ALLOW_SEALING.
inline void seal_size(int file) {
  // These are F_ADD_SEALS and F_SEAL_SHRINK | F_SEAL_GROW, which glibc names only from 2.27.
  constexpr int add_seals = 1033;
  constexpr int shrink_and_grow = 0x2 | 0x4;
  ::fcntl(file, add_seals, shrink_and_grow);
}

}  // namespace berth::compat
