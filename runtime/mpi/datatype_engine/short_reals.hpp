#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

// The two reals of 16 bits, which not every compiler has. Arithmetic is done in float, and then rounded.
namespace berth::runtime::mpi {

// The format has a sign bit, then the exponent, and then `fraction_bits` bits, as in IEEE 754.
template <int fraction_bits>
class ShortReal {
 public:
  ShortReal() = default;
  explicit ShortReal(float value)
      : bits_(static_cast<std::uint16_t>((std::signbit(value) ? sign : 0) | rounded(std::fabs(value)))) {}

  operator float() const {
    const int magnitude = bits_ & ~sign;
    const int exponent = magnitude >> fraction_bits;
    const int significand = magnitude % unit + (exponent > 0 ? unit : 0);
    const float value = magnitude > infinity    ? NAN
                        : magnitude == infinity ? INFINITY
                                                : std::ldexp(static_cast<float>(significand),
                                                             std::max(exponent, 1) - bias - fraction_bits);
    return (bits_ & sign) != 0 ? -value : value;
  }

 private:
  static constexpr int sign = 0x8000;
  static constexpr int unit = 1 << fraction_bits;
  static constexpr int infinity = sign - unit;
  static constexpr int bias = (infinity >> fraction_bits) / 2;

  // Rounds to the nearest, and a tie to even. A significand that rounds up to 2 carries into the exponent.
  static int rounded(float magnitude) {
    if (!std::isfinite(magnitude)) return std::isnan(magnitude) ? infinity + unit / 2 : infinity;
    const int exponent = std::max(std::ilogb(magnitude), 1 - bias);
    const auto significand =
        static_cast<int>(std::nearbyint(std::ldexp(magnitude, fraction_bits - exponent)));
    return std::min((exponent + bias - 1) * unit + significand, infinity);
  }

  std::uint16_t bits_;
};

using Float16 = ShortReal<10>;
using BFloat16 = ShortReal<7>;

}  // namespace berth::runtime::mpi
