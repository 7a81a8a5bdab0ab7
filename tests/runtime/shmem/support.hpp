#pragma once

#include <doctest/doctest.h>
#include <shmem.h>

#include <span>

namespace berth::shmem {

inline int me() { return shmem_my_pe(); }
inline int pes() { return shmem_n_pes(); }
inline int next_pe() { return (me() + 1) % pes(); }
inline int last_pe() { return (me() + pes() - 1) % pes(); }

// Zeroed elements on the symmetric heap.
template <class Value>
struct Block : std::span<Value> {
  explicit Block(std::size_t count)
      : std::span<Value>(static_cast<Value*>(shmem_calloc(count, sizeof(Value))), count) {}
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;
  ~Block() { shmem_free(this->data()); }
};

// A value that tells where it came from.
inline long mark(int pe, std::size_t index) { return pe * 10'000'000L + static_cast<long>(index) + 1; }

inline void fill_with_marks(std::span<long> values) {
  for (std::size_t index = 0; index < values.size(); ++index) values[index] = mark(me(), index);
}

// How many are not `expected(index)`.
template <class Value, class Expected>
int mismatches(std::span<Value> values, Expected expected) {
  int wrong = 0;
  for (std::size_t index = 0; index < values.size(); ++index)
    wrong += values[index] == expected(index) ? 0 : 1;
  return wrong;
}

}  // namespace berth::shmem
