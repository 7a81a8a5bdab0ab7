#pragma once

#include <fcntl.h>

#include <cstddef>

#include "base/compat/system_calls.hpp"

namespace berth::compat {

// Fills `value` from the kernel's random generator, and returns whether that worked.
template <class Value>
bool fill_randomly(Value& value) {
  static_assert(sizeof value <= 256, "the kernel may cut a longer read short");
  constexpr auto size = static_cast<long>(sizeof value);
  if (TEMP_FAILURE_RETRY(::syscall(__NR_getrandom, &value, sizeof value, 0)) == size) return true;
  // Linux has had getrandom since 3.17.
  const int device = ::open("/dev/urandom", O_RDONLY | O_CLOEXEC);
  if (device < 0) return false;
  const bool is_filled = TEMP_FAILURE_RETRY(::read(device, &value, sizeof value)) == size;
  ::close(device);
  return is_filled;
}

}  // namespace berth::compat
