#include <random>
#include <vector>

#include "tests/runtime/shmem/support.hpp"

namespace berth::shmem {

TEST_CASE("random allocations are symmetric, aligned and apart, and keep their contents") {
  std::mt19937 random(1);
  std::vector<std::span<long>> blocks(8);
  for (std::size_t round = 0; round < 60; ++round) {
    std::span<long>& block = blocks[random() % blocks.size()];
    const std::size_t count = 2 + random() % (8U << random() % 10);
    const std::size_t alignment = std::size_t{8} << random() % 20;
    if (random() % 2 == 0) {
      const std::size_t kept = std::min(count, block.size());
      block = {static_cast<long*>(shmem_realloc(block.data(), count * sizeof(long))), count};
      CHECK(mismatches(block.first(kept), [](auto index) { return mark(last_pe(), index); }) == 0);
      shmem_barrier_all();
    } else {
      shmem_free(block.data());
      block = {static_cast<long*>(shmem_align(alignment, count * sizeof(long))), count};
      CHECK(reinterpret_cast<std::uintptr_t>(block.data()) % alignment == 0);
    }
    std::vector<long> local(count);
    fill_with_marks(local);
    shmem_long_put(block.data(), local.data(), count, next_pe());
    shmem_barrier_all();
    for (const std::span<long> each : blocks)
      CHECK(mismatches(each, [](auto index) { return mark(last_pe(), index); }) == 0);
  }
  for (const std::span<long> block : blocks) shmem_free(block.data());

  void* const whole_heap = shmem_malloc(std::size_t{1} << 30);
  CHECK(whole_heap != nullptr);
  shmem_free(whole_heap);
}

TEST_CASE("a block that cannot be had is null, and the old one stays") {
  const Block<long> block(1);
  block[0] = 7;
  CHECK(shmem_malloc(0) == nullptr);
  CHECK(shmem_calloc(SIZE_MAX / 2 + 2, 2) == nullptr);
  CHECK(shmem_realloc(block.data(), SIZE_MAX) == nullptr);
  CHECK(block[0] == 7);
}

}  // namespace berth::shmem
