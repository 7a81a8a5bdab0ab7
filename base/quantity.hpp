#pragma once

#include <fmt/format.h>

#include <compare>
#include <cstdint>

namespace berth {

// A count that does not mix with counts of other things.
template <class Tag>
struct Quantity {
  std::int64_t count = 0;

  friend auto operator<=>(Quantity, Quantity) = default;
  friend constexpr Quantity operator+(Quantity a, Quantity b) { return {a.count + b.count}; }
  friend constexpr Quantity operator-(Quantity a, Quantity b) { return {a.count - b.count}; }
  friend constexpr Quantity operator*(Quantity a, std::int64_t times) { return {a.count * times}; }
  friend constexpr std::int64_t operator/(Quantity a, Quantity b) { return a.count / b.count; }
  constexpr Quantity& operator+=(Quantity other) { return *this = *this + other; }
  constexpr Quantity& operator-=(Quantity other) { return *this = *this - other; }
};

constexpr std::int64_t divide_rounding_up(std::int64_t a, std::int64_t b) { return (a + b - 1) / b; }

}  // namespace berth

template <class Tag>
struct fmt::formatter<berth::Quantity<Tag>> : fmt::formatter<std::int64_t> {
  auto format(berth::Quantity<Tag> quantity, format_context& context) const {
    return formatter<std::int64_t>::format(quantity.count, context);
  }
};
