#pragma once

#include <complex>
#include <cstdint>
#include <type_traits>

#include "runtime/mpi/datatype_engine/datatype.hpp"
#include "runtime/mpi/datatype_engine/short_reals.hpp"

// The predefined reduction operations, for each type of value.
namespace berth::runtime::mpi {

// Values that have an integer's size but not its operations.
enum class Opaque : std::uint8_t {};
enum class Byte : std::uint8_t {};

__extension__ using Int128 = __int128;

template <class Value>
constexpr bool is_integer =
    (std::is_integral_v<Value> && !std::is_same_v<Value, bool>) || std::is_same_v<Value, Int128>;

#if defined(__x86_64__)
using Quad = __float128;
#else
using Quad = long double;
#endif

// std::complex is only for the three standard types of real.
template <class Part>
struct Complex {
  Part real;
  Part imaginary;

  friend Complex operator+(Complex a, Complex b) {
    return {Part(a.real + b.real), Part(a.imaginary + b.imaginary)};
  }
  friend Complex operator*(Complex a, Complex b) {
    return {Part(a.real * b.real - a.imaginary * b.imaginary),
            Part(a.real * b.imaginary + a.imaginary * b.real)};
  }
};

template <class Value, class Index>
struct Located {
  Value value;
  Index index;
};

template <class Value>
Kernel logical_kernel_for([[maybe_unused]] MPI_Op op) {
  if constexpr (is_integer<Value> || std::is_same_v<Value, bool>) {
    if (op == MPI_LAND)
      return elementwise<Value>([](Value a, Value b) { return a != Value{} && b != Value{}; });
    if (op == MPI_LOR)
      return elementwise<Value>([](Value a, Value b) { return a != Value{} || b != Value{}; });
    if (op == MPI_LXOR)
      return elementwise<Value>([](Value a, Value b) { return (a != Value{}) != (b != Value{}); });
  }
  return nullptr;
}

template <class Value>
Kernel kernel_for(MPI_Op op) {
  constexpr bool integer = is_integer<Value>;
  constexpr bool ordered = integer || std::is_floating_point_v<Value> || std::is_same_v<Value, Quad> ||
                           std::is_same_v<Value, Float16> || std::is_same_v<Value, BFloat16>;
  if constexpr (ordered) {
    if (op == MPI_MAX) return elementwise<Value>([](Value a, Value b) { return a > b ? a : b; });
    if (op == MPI_MIN) return elementwise<Value>([](Value a, Value b) { return a < b ? a : b; });
  }
  if constexpr (ordered || std::is_class_v<Value>) {
    if (op == MPI_SUM) return elementwise<Value>([](Value a, Value b) { return a + b; });
    if (op == MPI_PROD) return elementwise<Value>([](Value a, Value b) { return a * b; });
  }
  if constexpr (integer || std::is_same_v<Value, Byte>) {
    // Signed and unsigned types share their kernels.
    using Bits = typename std::conditional_t<sizeof(Value) == sizeof(Int128), std::type_identity<Int128>,
                                             std::make_unsigned<Value>>::type;
    if (op == MPI_BAND) return elementwise<Bits>([](Bits a, Bits b) { return a & b; });
    if (op == MPI_BOR) return elementwise<Bits>([](Bits a, Bits b) { return a | b; });
    if (op == MPI_BXOR) return elementwise<Bits>([](Bits a, Bits b) { return a ^ b; });
  }
  return logical_kernel_for<Value>(op);
}

// A pair is copied member by member, because the padding after the last pair need not be the program's
// memory.
template <class Pair, bool greatest>
void keep_extreme(const void* left, const void* right, void* out, std::size_t count) {
  const auto* const a = static_cast<const Pair*>(left);
  const auto* const b = static_cast<const Pair*>(right);
  auto* const c = static_cast<Pair*>(out);
  for (std::size_t i = 0; i < count; ++i) {
    const bool better = greatest ? a[i].value > b[i].value : a[i].value < b[i].value;
    const Pair& kept = better || (a[i].value == b[i].value && a[i].index < b[i].index) ? a[i] : b[i];
    c[i].value = kept.value;
    c[i].index = kept.index;
  }
}

template <class Pair>
Kernel pair_kernel_for(MPI_Op op) {
  if (op == MPI_MAXLOC) return keep_extreme<Pair, true>;
  return op == MPI_MINLOC ? keep_extreme<Pair, false> : nullptr;
}

}  // namespace berth::runtime::mpi
