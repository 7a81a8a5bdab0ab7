/* usage: with_mpi ORDER
 * ORDER has M and S for the starts of MPI and OpenSHMEM, m and s for their ends, and + for work with what
 * runs. */
#include <mpi.h>
#include <shmem.h>
#include <stdlib.h>

static int has_mpi;
static int has_shmem;

/* The last rank is blocked in MPI while the first updates it. */
static void work(void) {
  static long counter;
  static long rounds;
  int rank = 0;
  if (has_mpi) MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (has_mpi && has_shmem && rank != shmem_my_pe()) exit(3);
  for (int round = 0; round < 50; round++) {
    long value = rank == 0 ? round : -1;
    if (has_shmem && shmem_my_pe() == 0 &&
        shmem_long_atomic_fetch_inc(&counter, shmem_n_pes() - 1) != rounds++)
      exit(4);
    if (has_mpi) MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_LONG, MPI_MAX, MPI_COMM_WORLD);
    if (has_mpi && value != round) exit(5);
  }
  if (has_shmem) shmem_barrier_all();
}

int main(int argc, char** argv) {
  for (const char* step = argv[argc - 1]; *step != '\0'; step++) {
    if (*step == 'M') MPI_Init(NULL, NULL), has_mpi = 1;
    if (*step == 'm') MPI_Finalize(), has_mpi = 0;
    if (*step == 'S') shmem_init(), has_shmem = 1;
    if (*step == 's') shmem_finalize(), has_shmem = 0;
    if (*step == '+') work();
  }
  return 0;
}
