#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

namespace berth::compat {

// These are F_OFD_GETLK, F_OFD_SETLK and F_OFD_SETLKW, which glibc names only from 2.20. Such a lock belongs
// to the open file, and not to the process.
constexpr int ofd_get_lock = 36;
constexpr int ofd_set_lock = 37;
constexpr int ofd_wait_for_lock = 38;

enum class IfLocked { fail, wait };

// Locks or unlocks a range of a file, and returns whether that worked. Before Linux 3.15 the lock belongs to
// the process, which loses it if it closes any other descriptor of the same file.
inline bool lock_range(int file, const struct flock& range, IfLocked if_locked) {
  const bool waits = if_locked == IfLocked::wait;
  if (TEMP_FAILURE_RETRY(::fcntl(file, waits ? ofd_wait_for_lock : ofd_set_lock, &range)) == 0) return true;
  return errno == EINVAL && TEMP_FAILURE_RETRY(::fcntl(file, waits ? F_SETLKW : F_SETLK, &range)) == 0;
}

}  // namespace berth::compat
