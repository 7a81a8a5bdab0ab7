#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdint>
#include <set>
#include <vector>

#include "tests/runtime/shmem/support.hpp"

namespace berth::shmem {

TEST_CASE("puts and gets of any length reach the heap and the globals") {
  static std::array<long, 40'000> global;
  const Block<long> heap(global.size());
  for (const std::span<long> remote : {std::span<long>(global), std::span<long>(heap)}) {
    for (const std::size_t count : {0UL, 1UL, 2UL, 100UL, 8176UL, 8177UL, 39'999UL}) {
      std::vector<long> local(count);
      fill_with_marks(local);
      remote[count] = -1;
      shmem_barrier_all();
      shmem_long_put(remote.data(), local.data(), count, next_pe());
      shmem_barrier_all();
      CHECK(mismatches(remote.first(count), [](auto index) { return mark(last_pe(), index); }) == 0);
      CHECK(remote[count] == -1);
      shmem_getmem_nbi(local.data(), remote.data(), count * sizeof(long), me());
      shmem_quiet();
      CHECK(mismatches(std::span(local), [](auto index) { return mark(last_pe(), index); }) == 0);
      shmem_get64(local.data(), remote.data(), count, next_pe());
      CHECK(mismatches(std::span(local), [](auto index) { return mark(me(), index); }) == 0);
      shmem_barrier_all();
    }
  }
}

TEST_CASE("initialised globals keep their values, and constants can be read") {
  static long variable = 42;
  static const long constant = 43;
  CHECK(shmem_long_g(&variable, next_pe()) == 42);
  CHECK(shmem_long_g(&constant, next_pe()) == 43);
  CHECK(shmem_addr_accessible(&variable, next_pe()) == 1);
  CHECK(shmem_addr_accessible(&variable, pes()) == 0);
  const long on_stack = 0;
  CHECK(shmem_addr_accessible(&on_stack, next_pe()) == 0);
}

TEST_CASE("strided accesses leave the gaps alone, also backwards") {
  constexpr std::size_t count = 10'000;
  const Block<long> remote(3 * count);
  std::vector<long> local(2 * count);
  fill_with_marks(local);
  shmem_long_iput(remote.data(), local.data(), 3, 2, count, next_pe());
  shmem_barrier_all();
  CHECK(mismatches(remote, [](auto index) { return index % 3 == 0 ? mark(last_pe(), index / 3 * 2) : 0; }) ==
        0);
  shmem_long_iget(local.data(), &remote[3 * (count - 1)], 1, -3, count, next_pe());
  CHECK(mismatches(std::span(local), [](auto index) {
          return mark(me(), index < count ? 2 * (count - 1 - index) : index);
        }) == 0);
}

TEST_CASE("blocks go to their places, and leave the gaps alone") {
  constexpr std::size_t blocks = 500;
  const Block<long> remote(5 * blocks);
  std::vector<long> local(4 * blocks);
  fill_with_marks(local);
  shmem_long_ibput(remote.data(), local.data(), 5, 4, 3, blocks, next_pe());
  const int target = next_pe();
  shmem_pe_quiet(&target, 1);
  shmem_sync_all();
  CHECK(mismatches(remote, [](auto index) {
          return index % 5 < 3 ? mark(last_pe(), index / 5 * 4 + index % 5) : 0;
        }) == 0);
  std::vector<long> fetched(2 * blocks);
  shmem_ibget64(fetched.data(), remote.data(), 2, 5, 2, blocks, next_pe());
  CHECK(mismatches(std::span(fetched), [](auto index) { return mark(me(), index / 2 * 4 + index % 2); }) ==
        0);
}

TEST_CASE("a signal can be set and added to without data, also in a session") {
  static std::uint64_t signal = 5;
  if (me() == 0) shmem_signal_set(&signal, 100, 0);
  shmem_barrier_all();
  const shmem_ctx_session_config_t config{.total_ops = 20};
  shmem_ctx_session_start(SHMEM_CTX_DEFAULT, SHMEM_CTX_SESSION_BATCH, &config, SHMEM_CTX_SESSION_TOTAL_OPS);
  for (int count = 0; count < 20; ++count) shmem_signal_add(&signal, 2, 0);
  shmem_ctx_session_stop(SHMEM_CTX_DEFAULT);
  shmem_barrier_all();
  CHECK(shmem_signal_fetch(&signal) == static_cast<std::uint64_t>(me() == 0 ? 100 + 40 * pes() : 5));
}

TEST_CASE("the library runs until the last of its nested starts is finalized") {
  shmem_init();
  shmem_finalize();
  int is_initialized = 0;
  shmem_query_initialized(&is_initialized);
  CHECK(is_initialized != 0);
}

TEST_CASE("shmem_ptr reaches just the PEs of the shared team") {
  static long word;
  word = me();
  shmem_barrier_all();
  CHECK(shmem_ptr(&word, me()) == &word);
  for (int pe = 0; pe < pes(); ++pe) {
    const auto* const theirs = static_cast<long*>(shmem_ptr(&word, pe));
    CHECK((theirs != nullptr) == (shmem_team_translate_pe(SHMEM_TEAM_WORLD, pe, SHMEM_TEAM_SHARED) >= 0));
    if (theirs != nullptr) CHECK(*theirs == pe);
    CHECK(shmem_team_ptr(SHMEM_TEAM_SHARED, &word,
                         shmem_team_translate_pe(SHMEM_TEAM_WORLD, pe, SHMEM_TEAM_SHARED)) == theirs);
    CHECK(shmem_team_ptr(SHMEM_TEAM_INVALID, &word, pe) == nullptr);
  }
}

TEST_CASE("each atomic gives the old value and leaves the new, at both widths") {
  static std::array<unsigned, 2> narrow;
  static double real;
  const int pe = next_pe();
  shmem_uint_atomic_set(narrow.data(), 0xFFFF'FFFF, pe);
  shmem_fence();
  CHECK(shmem_uint_atomic_fetch_add(narrow.data(), 13, pe) == 0xFFFF'FFFF);
  CHECK(shmem_uint_atomic_fetch_and(narrow.data(), 6, pe) == 12);
  CHECK(shmem_uint_atomic_fetch_or(narrow.data(), 5, pe) == 4);
  CHECK(shmem_uint_atomic_fetch_xor(narrow.data(), 3, pe) == 5);
  CHECK(shmem_uint_atomic_compare_swap(narrow.data(), 7, 1, pe) == 6);
  CHECK(shmem_uint_atomic_compare_swap(narrow.data(), 6, 9, pe) == 6);
  std::array<unsigned, 2> fetched{0, 77};
  shmem_uint_atomic_fetch_inc_nbi(fetched.data(), narrow.data(), pe);
  shmem_quiet();
  CHECK(fetched == std::array{9U, 77U});
  CHECK(shmem_uint_atomic_fetch(&narrow[1], pe) == 0);
  CHECK(shmem_double_atomic_swap(&real, 0.1, pe) == 0);
  CHECK(shmem_double_atomic_fetch(&real, pe) == 0.1);
}

TEST_CASE("atomics and locks lose no update") {
  static long counter;
  static long guarded;
  static long lock;
  for (int round = 0; round < 40; ++round) {
    shmem_long_atomic_inc(&counter, 0);
    if (round % 2 == 0 || shmem_test_lock(&lock) != 0) shmem_set_lock(&lock);
    shmem_long_p(&guarded, shmem_long_g(&guarded, pes() - 1) + 1, pes() - 1);
    shmem_clear_lock(&lock);
  }
  shmem_barrier_all();
  CHECK(shmem_long_g(&counter, 0) == 40 * pes());
  CHECK(shmem_long_g(&guarded, pes() - 1) == 40 * pes());
  CHECK(lock == 0);
}

TEST_CASE("a signal comes after its data") {
  static std::uint64_t signal;
  const Block<long> remote(30'000);
  std::vector<long> local(remote.size());
  fill_with_marks(local);
  shmem_long_put_signal(remote.data(), local.data(), local.size(), &signal, 5, SHMEM_SIGNAL_ADD, next_pe());
  CHECK(shmem_signal_wait_until(&signal, SHMEM_CMP_GT, 0) == 5);
  CHECK(mismatches(remote, [](auto index) { return mark(last_pe(), index); }) == 0);
}

TEST_CASE("a fence orders long and short puts, either way round") {
  constexpr std::size_t count = 30'000;
  const Block<long> remote(count);
  const Block<long> flag(1);
  std::vector<long> local(count);
  fill_with_marks(local);
  for (long round = 1; round <= 5; ++round) {
    shmem_long_p(remote.data(), -1, next_pe());
    shmem_fence();
    shmem_long_put_nbi(remote.data(), local.data(), count, next_pe());
    shmem_fence();
    shmem_long_p(&remote.back(), round, next_pe());
    shmem_fence();
    shmem_long_atomic_set(flag.data(), round, next_pe());
    shmem_long_wait_until(flag.data(), SHMEM_CMP_EQ, round);
    CHECK(mismatches(remote,
                     [&](auto index) { return index + 1 < count ? mark(last_pe(), index) : round; }) == 0);
    shmem_barrier_all();
  }
}

TEST_CASE("a PE that makes no call is still written to and read") {
  static long flag;
  if (me() == 0) {
    for (int pe = 0; pe < pes(); ++pe) CHECK(shmem_long_atomic_swap(&flag, 1, pe) == 0);
  }
  while (__atomic_load_n(&flag, __ATOMIC_ACQUIRE) == 0) ::usleep(100);
}

TEST_CASE("waits on sets heed the mask, and come to every variable") {
  static std::array<int, 4> flags{1, 0, 1, 1};
  const std::array<int, 4> excluded{0, 1, 1, 0};
  const std::array<int, 4> all_excluded{1, 1, 1, 1};
  CHECK(shmem_int_test_all(flags.data(), 4, nullptr, SHMEM_CMP_EQ, 1) == 0);
  CHECK(shmem_int_test_all(flags.data(), 4, excluded.data(), SHMEM_CMP_EQ, 1) == 1);
  CHECK(shmem_int_wait_until_any(flags.data(), 4, all_excluded.data(), SHMEM_CMP_EQ, 7) == SIZE_MAX);
  std::set<std::size_t> found;
  for (int round = 0; round < 100; ++round)
    found.insert(shmem_int_wait_until_any(flags.data(), 4, excluded.data(), SHMEM_CMP_GE, 1));
  CHECK(found == std::set{0UL, 3UL});
  const std::array<int, 4> limits{1, 1, 2, 0};
  std::array<std::size_t, 4> indices{};
  CHECK(shmem_int_test_some_vector(flags.data(), 4, indices.data(), nullptr, SHMEM_CMP_LT, limits.data()) ==
        2);
  CHECK(indices == std::array{1UL, 2UL, 0UL, 0UL});
}

TEST_CASE("a child of fork has globals of its own") {
  static volatile long variable;
  variable = 1;
  const pid_t child = ::fork();
  if (child == 0) {
    const long seen = variable;
    variable = 3;
    ::_exit(static_cast<int>(seen));
  }
  variable = 2;
  int status = 0;
  ::waitpid(child, &status, 0);
  CHECK(WEXITSTATUS(status) == 1);
  CHECK(variable == 2);
}

}  // namespace berth::shmem
