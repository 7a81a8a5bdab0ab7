/* usage: misuse FAULT
 * PE 1 commits the fault. */
#include <shmem.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const char* fault;
static long word;

static int is(const char* name) { return strcmp(fault, name) == 0; }

static void split(int size) {
  shmem_team_t team = SHMEM_TEAM_WORLD;
  if (shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, size, NULL, 0, &team) != 0) shmem_global_exit(3);
}

/* Each PE is blocked nearly all the time, and no packet moves. That is no deadlock. */
static void pass_slowly(void) {
  for (long turn = shmem_my_pe(); turn < 8; turn += 2) {
    shmem_long_wait_until(&word, SHMEM_CMP_GE, turn);
    usleep(400000);
    shmem_long_p(&word, turn + 1, 1 - shmem_my_pe());
  }
}

static void commit_fault(void) {
  long local = 0;
  if (is("stack")) shmem_long_p(&local, 1, 0);
  if (is("length")) shmem_long_get(&local, &word, SIZE_MAX / 8 + 2, 0);
  if (is("stride")) shmem_long_iput(&word, &local, PTRDIFF_MAX, 0, 2, 0);
  if (is("block")) shmem_long_ibput(&word, &local, 1, 2, 2, 1, 0);
  if (is("pe")) shmem_long_atomic_inc(&word, 2);
  if (is("context")) shmem_ctx_long_p(SHMEM_CTX_INVALID, &word, 1, 0);
  if (is("team")) shmem_team_sync(SHMEM_TEAM_INVALID);
  if (is("comparison")) shmem_long_wait_until(&word, 0, 0);
  if (is("free")) shmem_free(&word);
  if (is("unlock")) shmem_clear_lock(&word);
  if (is("exit")) printf("last words"), shmem_global_exit(7);
}

int main(int argc, char** argv) {
  fault = argv[argc - 1];
  if (is("early")) shmem_long_p(&word, 1, 0);
  shmem_init();
  if (is("slow")) pass_slowly();
  if (is("triplet")) split(3);
  if (is("unequal")) split(1 + shmem_my_pe());
  while (is("teams")) split(2);
  if (shmem_my_pe() == 1) {
    commit_fault();
    if (is("leave")) return 0;
  }
  shmem_barrier_all();
  shmem_finalize();
  if (is("again")) shmem_init();
  return 0;
}
