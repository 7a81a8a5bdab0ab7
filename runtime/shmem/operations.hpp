#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "runtime/support/word_copy.hpp"

// What a put, a get or an atomic operation does to memory, whichever process does it.
namespace berth::runtime::shmem {

// Evenly spaced elements. Strides count elements.
struct Strided {
  std::size_t element;
  std::size_t count;
  std::ptrdiff_t to_stride;
  std::ptrdiff_t from_stride;

  std::size_t bytes() const { return element * count; }
  bool is_dense() const { return to_stride == 1 && from_stride == 1; }
  std::ptrdiff_t distance(std::size_t elements, std::ptrdiff_t stride) const {
    return static_cast<std::ptrdiff_t>(elements * element) * stride;
  }

  void copy(std::byte* to, const std::byte* from) const {
    if (is_dense()) return copy_once(to, from, bytes());
    for (std::size_t index = 0; index < count; ++index)
      copy_once(to + distance(index, to_stride), from + distance(index, from_stride), element);
  }
};

enum class AtomicOp : std::uint8_t { read, write, swap, compare_swap, add, bit_and, bit_or, bit_xor };

// Returns the old value, or zero for a write.
template <class Word>
[[gnu::always_inline]] inline Word apply(AtomicOp op, std::byte* place, Word operand, Word expected) {
  const std::atomic_ref word(*reinterpret_cast<Word*>(place));
  switch (op) {
    case AtomicOp::read: return word.load(std::memory_order_acquire);
    case AtomicOp::write: word.store(operand, std::memory_order_release); return 0;
    case AtomicOp::swap: return word.exchange(operand);
    case AtomicOp::compare_swap: word.compare_exchange_strong(expected, operand); return expected;
    case AtomicOp::add: return word.fetch_add(operand);
    case AtomicOp::bit_and: return word.fetch_and(operand);
    case AtomicOp::bit_or: return word.fetch_or(operand);
    case AtomicOp::bit_xor: return word.fetch_xor(operand);
  }
  __builtin_unreachable();
}

// An atomic operation on a word of 4 or 8 bytes, in a form that can go in a packet.
struct Atomic {
  AtomicOp op;
  std::uint8_t width;
  std::uint64_t operand;
  std::uint64_t expected;

  // `old` may be null.
  void apply(std::byte* place, void* old) const {
    width == 4 ? apply_as<std::uint32_t>(place, old) : apply_as<std::uint64_t>(place, old);
  }

 private:
  template <class Word>
  void apply_as(std::byte* place, void* old) const {
    const Word value = shmem::apply(op, place, static_cast<Word>(operand), static_cast<Word>(expected));
    if (old != nullptr) std::memcpy(old, &value, sizeof value);
  }
};

// When the result of a get or a fetch must be there, or the source of a put be free again.
enum class When : bool { now, by_quiet };

}  // namespace berth::runtime::shmem
