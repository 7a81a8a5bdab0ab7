#include <array>

#include "tests/runtime/shmem/support.hpp"

namespace berth::shmem {

TEST_CASE("nobody leaves a barrier before all have come") {
  static std::array<long, SHMEM_BARRIER_SYNC_SIZE> sync;
  static long arrivals;
  for (long round = 1; round <= 60; ++round) {
    shmem_long_atomic_inc(&arrivals, 0);
    round % 6 < 3 ? shmem_barrier_all() : shmem_barrier(0, 0, pes(), sync.data());
    CHECK(shmem_long_atomic_fetch(&arrivals, 0) >= round * pes());
  }
  shmem_barrier_all();
  CHECK(sync == decltype(sync){});
}

TEST_CASE("team collectives move each element to its place") {
  const auto size = static_cast<std::size_t>(pes());
  for (const std::size_t count : {1UL, 9'000UL}) {
    const Block<long> from(2 * count * size);
    const Block<long> to(3 * count * size);
    fill_with_marks(from);
    const auto owner = [&](std::size_t index) { return static_cast<int>(index / count); };
    const std::size_t own_start = static_cast<std::size_t>(me()) * count;

    shmem_long_alltoalls(SHMEM_TEAM_WORLD, to.data(), from.data(), 3, 2, count);
    CHECK(mismatches(to, [&](auto i) {
            return i % 3 == 0 ? mark(owner(i / 3), 2 * (own_start + i / 3 % count)) : 0;
          }) == 0);
    shmem_long_alltoall(SHMEM_TEAM_WORLD, to.data(), from.data(), count);
    CHECK(mismatches(to.first(count * size), [&](auto i) { return mark(owner(i), own_start + i % count); }) ==
          0);
    shmem_long_fcollect(SHMEM_TEAM_WORLD, to.data(), from.data(), count);
    CHECK(mismatches(to.first(count * size), [&](auto i) { return mark(owner(i), i % count); }) == 0);
    shmem_long_collect(SHMEM_TEAM_WORLD, to.data(), from.data(), me() % 2 == 1 ? count : 0);
    CHECK(mismatches(to.first(size / 2 * count), [&](auto i) { return mark(2 * owner(i) + 1, i % count); }) ==
          0);
    shmem_long_broadcast(SHMEM_TEAM_WORLD, to.data(), from.data(), count, pes() - 1);
    CHECK(mismatches(to.first(count), [&](auto i) { return mark(pes() - 1, i); }) == 0);
  }
}

TEST_CASE("reductions are right at each size, also in place") {
  for (const std::size_t count : {1UL, 129UL, 513UL, 70'001UL}) {
    const Block<long> values(count);
    const Block<long> result(count);
    fill_with_marks(values);
    shmem_long_max_reduce(SHMEM_TEAM_WORLD, result.data(), values.data(), count);
    CHECK(mismatches(result, [](auto index) { return mark(pes() - 1, index); }) == 0);
    shmem_long_sum_reduce(SHMEM_TEAM_WORLD, values.data(), values.data(), count);
    CHECK(mismatches(values,
                     [](auto index) { return (mark(0, index) + mark(pes() - 1, index)) * pes() / 2; }) == 0);
  }
}

TEST_CASE("scans sum the members before, with or without the PE's own, also in place") {
  const auto sum_of_first = [](int count, std::size_t index) {
    return (mark(0, index) + mark(count - 1, index)) * count / 2;
  };
  for (const std::size_t count : {1UL, 9001UL}) {
    const Block<long> values(count);
    const Block<long> result(count);
    fill_with_marks(values);
    shmem_long_sum_inscan(SHMEM_TEAM_WORLD, result.data(), values.data(), count);
    CHECK(mismatches(result, [&](auto index) { return sum_of_first(me() + 1, index); }) == 0);
    shmem_long_sum_exscan(SHMEM_TEAM_WORLD, values.data(), values.data(), count);
    CHECK(mismatches(values, [&](auto index) { return sum_of_first(me(), index); }) == 0);
  }
}

TEST_CASE("an active set's collectives leave out the others and the root, and restore pSync") {
  static std::array<long, SHMEM_SYNC_SIZE> sync;
  static std::array<long, SHMEM_REDUCE_MIN_WRKDATA_SIZE> work;
  static long own;
  static long least = -1;
  static long copy = -1;
  const Block<long> all(static_cast<std::size_t>(pes()));
  own = me() + 10;
  const int evens = (pes() + 1) / 2;
  if (me() % 2 == 0) {
    shmem_long_min_to_all(&least, &own, 1, 0, 1, evens, work.data(), sync.data());
    shmem_broadcast64(&copy, &own, 1, 0, 0, 1, evens, sync.data());
    shmem_collect64(all.data(), &own, 1, 0, 1, evens, sync.data());
    CHECK(all[static_cast<std::size_t>(evens - 1)] == 2 * (evens - 1) + 10);
  }
  shmem_barrier_all();
  CHECK(least == (me() % 2 == 0 ? 10 : -1));
  CHECK(copy == (me() % 2 == 0 && me() > 0 ? 10 : -1));
  CHECK(sync == decltype(sync){});
}

}  // namespace berth::shmem
