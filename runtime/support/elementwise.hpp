#pragma once

#include <cstddef>

namespace berth::runtime {

// A reduction kernel computes out[i] = left[i] OP right[i], for one operation and one type.
using Kernel = void (*)(const void* left, const void* right, void* out, std::size_t count);

// An element depends only on the operands at its own index, so `out` may be one of them.
template <class Value, class Combine>
[[gnu::always_inline]] inline void combine_each(const void* left, const void* right, void* out,
                                                std::size_t count) {
  const auto* const a = static_cast<const Value*>(left);
  const auto* const b = static_cast<const Value*>(right);
  auto* const c = static_cast<Value*>(out);
#pragma omp simd
  for (std::size_t i = 0; i < count; ++i) c[i] = static_cast<Value>(Combine{}(a[i], b[i]));
}

#if defined(__x86_64__)
template <class Value, class Combine>
[[gnu::target("avx2")]] void combine_with_avx2(const void* left, const void* right, void* out,
                                               std::size_t count) {
  combine_each<Value, Combine>(left, right, out, count);
}
#endif

template <class Value, class Combine>
Kernel elementwise(Combine /*stateless*/) {
#if defined(__x86_64__)
  if constexpr (sizeof(Value) >= 4 && sizeof(Value) <= 8) {
    if (__builtin_cpu_supports("avx2")) return combine_with_avx2<Value, Combine>;
  }
#endif
  return [](const void* left, const void* right, void* out, std::size_t count) {
    combine_each<Value, Combine>(left, right, out, count);
  };
}

}  // namespace berth::runtime
