/* usage: levels START SIZE MASK OPT_LEVEL
 * Each PE prints "refused", or if it is a member, the team's level and bytes. With MEASURE set it adds what a
 * team takes from malloc. */
#include <malloc.h>
#include <shmemx.h>
#include <stdio.h>
#include <stdlib.h>

enum { MEASURED_TEAMS = 16 };

int main(int argc, char** argv) {
  static int sum;
  if (argc != 5) return 2;
  const int start = atoi(argv[1]);
  const int size = atoi(argv[2]);
  const long mask = atol(argv[3]);
  const shmem_team_config_t config = {.opt_level = atoi(argv[4])};
  shmem_team_t team = SHMEM_TEAM_WORLD;
  shmem_team_t other = SHMEM_TEAM_INVALID;
  size_t before = 0;

  shmem_init();
  if (shmem_team_split_strided(SHMEM_TEAM_WORLD, start, 1, size, &config, mask, &team) != 0) puts("refused");
  /* The first round fills malloc's caches. */
  for (int round = 0; getenv("MEASURE") != NULL && round < 2; round++) {
    before = mallinfo2().uordblks;
    for (int i = 0; i < MEASURED_TEAMS; i++)
      shmem_team_split_strided(SHMEM_TEAM_WORLD, start, 1, size, &config, mask, &other);
  }
  const size_t taken = (mallinfo2().uordblks - before) / MEASURED_TEAMS;

  int level = 0;
  size_t bytes = 0;
  if (shmemx_team_get_storage(team, &level, &bytes) == 0) {
    sum = shmem_my_pe();
    shmem_int_sum_reduce(team, &sum, &sum, 1);
    if (sum != (2 * start + size - 1) * size / 2) return 1;
    printf(other == SHMEM_TEAM_INVALID ? "level=%d,bytes=%zu\n" : "level=%d,bytes=%zu,malloc=%zu\n", level,
           bytes, taken);
  }
  shmem_finalize();
  return 0;
}
