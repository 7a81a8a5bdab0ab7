#pragma once

#include <cstddef>
#include <cstring>

namespace berth::runtime {

// A memcpy that copies a single word with one store. The library's memcpy may store it twice, and the second
// store could overwrite the reply of a process that was waiting for the first.
[[gnu::always_inline]] inline void copy_once(void* to, const void* from, std::size_t length) {
  if (length > 8) [[likely]] {  // NOLINT(bugprone-branch-clone)
    std::memcpy(to, from, length);
  } else if (length == 8) [[likely]] {
    std::memcpy(to, from, 8);
  } else if (length == 4) {
    std::memcpy(to, from, 4);
  } else if (length == 2) {
    std::memcpy(to, from, 2);
  } else if (length > 0) {
    std::memcpy(to, from, length);
  }
}

}  // namespace berth::runtime
