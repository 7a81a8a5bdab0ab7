#include <algorithm>
#include <numeric>
#include <random>
#include <vector>

#include "tests/runtime/shmem/support.hpp"

namespace berth::shmem {
namespace {

std::vector<int> members_of(shmem_team_t team) {
  std::vector<int> members(static_cast<std::size_t>(shmem_team_n_pes(team)));
  for (int number = 0; int& pe : members) pe = shmem_team_translate_pe(team, number++, SHMEM_TEAM_WORLD);
  return members;
}

void check_team(shmem_team_t team, const std::vector<int>& members) {
  CHECK(members_of(team) == members);
  CHECK(members[static_cast<std::size_t>(shmem_team_my_pe(team))] == me());
  for (int pe = 0; pe < pes(); ++pe) {
    const auto place = std::ranges::find(members, pe);
    CHECK(shmem_team_translate_pe(SHMEM_TEAM_WORLD, pe, team) ==
          (place == members.end() ? -1 : place - members.begin()));
  }
  static int sum;
  sum = me();
  shmem_int_sum_reduce(team, &sum, &sum, 1);
  CHECK(sum == std::reduce(members.begin(), members.end()));
}

void split_at_random(shmem_team_t parent, std::mt19937 random, int depth) {
  const std::vector<int> all = members_of(parent);
  const auto below = [&](std::size_t limit) { return static_cast<int>(random() % limit); };
  const int start = below(all.size());
  const int stride = (1 + below(2)) * (below(4) == 0 ? -1 : 1);
  std::vector<int> members;
  for (int number = start; number >= 0 && number < std::ssize(all); number += stride)
    members.push_back(all[static_cast<std::size_t>(number)]);
  shmem_team_t team = SHMEM_TEAM_INVALID;
  CHECK(shmem_team_split_strided(parent, start, stride, static_cast<int>(members.size()), nullptr, 0,
                                 &team) == 0);
  CHECK((team != SHMEM_TEAM_INVALID) == (std::ranges::count(members, me()) == 1));
  if (team == SHMEM_TEAM_INVALID) return;
  check_team(team, members);
  if (depth > 0) split_at_random(team, random, depth - 1);
  shmem_team_destroy(team);
}

}  // namespace

TEST_CASE("random splits of splits have the right members, in slots that others have used") {
  for (unsigned seed = 0; seed < 20; ++seed)
    split_at_random(seed % 4 == 0 ? SHMEM_TEAM_SHARED : SHMEM_TEAM_WORLD, std::mt19937(seed), 2);
}

TEST_CASE("a grid has rows and columns, and a short last row") {
  for (const int width : {1, 3, pes() + 5}) {
    shmem_team_t row = SHMEM_TEAM_INVALID;
    shmem_team_t column = SHMEM_TEAM_INVALID;
    CHECK(shmem_team_split_2d(SHMEM_TEAM_WORLD, width, nullptr, 0, &row, nullptr, 0, &column) == 0);
    std::vector<int> in_row;
    std::vector<int> in_column;
    for (int pe = 0; pe < pes(); ++pe) {
      if (pe / width == me() / width) in_row.push_back(pe);
      if (pe % width == me() % width) in_column.push_back(pe);
    }
    check_team(row, in_row);
    check_team(column, in_column);
    shmem_team_destroy(row);
    shmem_team_destroy(column);
  }
}

TEST_CASE("a team has num_contexts contexts at once, which use its numbers") {
  static int received;
  const shmem_team_config_t config{.num_contexts = 1};
  shmem_team_t backwards = SHMEM_TEAM_INVALID;
  shmem_team_split_strided(SHMEM_TEAM_WORLD, pes() - 1, -1, pes(), &config, SHMEM_TEAM_NUM_CONTEXTS,
                           &backwards);
  shmem_ctx_t first = SHMEM_CTX_INVALID;
  shmem_ctx_t second = SHMEM_CTX_DEFAULT;
  CHECK(shmem_team_create_ctx(backwards, 0, &first) == 0);
  CHECK(shmem_team_create_ctx(backwards, 0, &second) != 0);
  CHECK(second == SHMEM_CTX_INVALID);
  shmem_ctx_int_p(first, &received, me(), me());
  shmem_ctx_destroy(first);
  shmem_team_sync(backwards);
  CHECK(received == pes() - 1 - me());
  CHECK(shmem_team_create_ctx(backwards, 0, &second) == 0);
  shmem_team_t owner = SHMEM_TEAM_INVALID;
  shmem_ctx_get_team(second, &owner);
  CHECK(owner == backwards);
  shmem_team_destroy(backwards);
}

}  // namespace berth::shmem
