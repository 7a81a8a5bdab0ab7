/* The even PEs form a team that stores 8 bits a member, and add up their numbers.
 *
 *   oshcc teams.c -o teams
 *   SHMEM_ENABLE_TEAM_OPT=1 oshrun -np 8 ./teams
 */
#include <shmem.h>
#include <shmemx.h>
#include <stdio.h>

int main(void) {
  static int sum;
  shmem_init();
  sum = shmem_my_pe();

  /* As in Cray's programs, the mask is 0. */
  const shmem_team_config_t config = {.num_contexts = 1, .opt_level = 2};
  shmem_team_t evens = SHMEM_TEAM_INVALID;
  if (shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 2, (shmem_n_pes() + 1) / 2, &config, 0, &evens) != 0)
    return 1;

  if (evens != SHMEM_TEAM_INVALID) {
    int level = 0;
    size_t bytes = 0;
    shmemx_team_get_storage(evens, &level, &bytes);
    shmem_sum_reduce(evens, &sum, &sum, 1);
    printf("PE %d is %d of %d: level %d, %zu bytes, sum %d\n", shmem_my_pe(), shmem_team_my_pe(evens),
           shmem_team_n_pes(evens), level, bytes, sum);
    shmem_team_destroy(evens);
  }
  shmem_finalize();
  return 0;
}
