#pragma once

#include <dirent.h>
#include <fcntl.h>

#include <array>
#include <charconv>
#include <cstring>
#include <span>

#include "base/compat/system_calls.hpp"

// A child calls these between fork and exec, so they allocate no memory.
namespace berth::compat {

// Closes every descriptor from `first` up.
inline void close_from(int first) {
  if (::syscall(close_range_call, first, ~0U, 0) == 0) return;
  // Linux has had close_range since 5.9. The limit on open files can be a billion, so it is much quicker to
  // list those that are open than to try each number. Closing one first leaves room to open the list.
  ::close(first);
  const int list = ::open("/proc/self/fd", O_RDONLY | O_DIRECTORY);
  if (list < 0) {
    for (long descriptor = ::sysconf(_SC_OPEN_MAX); descriptor > first; --descriptor)
      ::close(static_cast<int>(descriptor));
    return;
  }
  alignas(dirent64) std::array<char, 4096> entries;
  for (long length = 0; (length = ::syscall(__NR_getdents64, list, entries.data(), entries.size())) > 0;) {
    for (const char* next = entries.data(); next < entries.data() + length;) {
      const auto* const entry = reinterpret_cast<const dirent64*>(next);
      int descriptor = -1;
      std::from_chars(entry->d_name, entry->d_name + std::strlen(entry->d_name), descriptor);
      if (descriptor >= first && descriptor != list) ::close(descriptor);
      next += entry->d_reclen;
    }
  }
  ::close(list);
}

// Makes these the process's descriptors 0, 1, 2 and so on, lets them survive an exec, and closes all others.
// One that is closed, but is listed at its own number, stays closed. It overwrites the list with the places
// from which it moved them, and returns false on a fault.
inline bool keep_only(std::span<int> descriptors) {
  const auto count = static_cast<int>(descriptors.size());
  // A descriptor that has another's future number is copied out of the way first.
  for (int target = 0; int& source : descriptors) {
    if (source != target++ && source < count) source = ::fcntl(source, F_DUPFD, count);
  }
  for (int target = 0; const int source : descriptors) {
    if (source == target) {
      ::fcntl(target, F_SETFD, 0);
    } else if (::dup2(source, target) < 0) {
      return false;
    }
    ++target;
  }
  close_from(count);
  return true;
}

}  // namespace berth::compat
