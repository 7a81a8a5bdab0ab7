#pragma once

#include <array>
#include <cerrno>
#include <cstdint>
#include <system_error>

#include "base/compat/random.hpp"

namespace berth::runtime {

// A value whose bytes all come from the kernel's random generator.
template <class Value>
Value random_value() {
  Value value{};
  if (!compat::fill_randomly(value))
    throw std::system_error(errno, std::generic_category(), "cannot get random bytes");
  return value;
}

// 128 random bits, which prove that a message comes from a process of the job.
struct Secret {
  std::array<std::uint64_t, 2> words;

  // It has no branch, so its time does not tell how much of a guess was right.
  bool operator==(const Secret& other) const {
    return ((words[0] ^ other.words[0]) | (words[1] ^ other.words[1])) == 0;
  }
};

}  // namespace berth::runtime
