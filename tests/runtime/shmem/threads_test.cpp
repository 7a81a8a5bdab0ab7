#include <array>
#include <thread>
#include <vector>

#include "tests/runtime/shmem/support.hpp"

namespace berth::shmem {

TEST_CASE("threads split their own teams, reduce on them and update one counter, all at once") {
  constexpr int threads = 3;
  constexpr int rounds = 15;
  static long counter;
  static std::array<long, threads> sums;
  std::array<shmem_team_t, threads> parents{};
  for (shmem_team_t& parent : parents)
    shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, pes(), nullptr, 0, &parent);
  const auto work = [&](std::size_t thread) {
    shmem_ctx_t context = SHMEM_CTX_INVALID;
    shmem_ctx_create(SHMEM_CTX_PRIVATE, &context);
    for (int round = 0; round < rounds; ++round) {
      shmem_team_t team = SHMEM_TEAM_INVALID;
      shmem_team_split_strided(parents[thread], 0, 1, pes(), nullptr, 0, &team);
      sums[thread] = mark(round, thread);
      shmem_long_sum_reduce(team, &sums[thread], &sums[thread], 1);
      CHECK(sums[thread] == mark(round, thread) * pes());
      shmem_team_destroy(team);
      shmem_ctx_long_atomic_inc(context, &counter, next_pe());
    }
    shmem_ctx_destroy(context);
    shmem_long_wait_until(&counter, SHMEM_CMP_EQ, long{threads} * rounds);
  };
  std::vector<std::jthread> running;
  running.reserve(threads);
  for (std::size_t thread = 0; thread < threads; ++thread) running.emplace_back(work, thread);
}

}  // namespace berth::shmem
