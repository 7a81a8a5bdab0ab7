#pragma once

#include <array>
#include <cstddef>

namespace berth {

// An array that is indexed by the members of an enum.
template <class Enum, class Value, std::size_t size>
struct EnumArray {
  std::array<Value, size> values{};

  Value& operator[](Enum key) { return values[static_cast<std::size_t>(key)]; }
  const Value& operator[](Enum key) const { return values[static_cast<std::size_t>(key)]; }
};

}  // namespace berth
