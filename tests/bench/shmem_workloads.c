/* usage: shmem_workloads put|get|fetch_add|barrier BYTES
 * Prints the median nanoseconds for one operation of PE 0 on PE 1, and for its bare twin: memcpy or an atomic
 * on the same shared memory, or MPI_Barrier. The two take turns. With NO_TWIN defined it needs only
 * OpenSHMEM 1.4. */
#include <shmem.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#ifndef NO_TWIN
#include <mpi.h>
#endif

enum { SAMPLES = 41 };
static const double least_sample_seconds = 0.004;

static size_t bytes;
static char* local;
static char* symmetric;
static char* shared;
static volatile long sink;

static void put(long count) {
  while (count-- > 0) shmem_putmem(symmetric, local, bytes, 1);
}
static void bare_put(long count) {
  while (count-- > 0) memcpy(shared, local, bytes);
}
static void get(long count) {
  while (count-- > 0) shmem_getmem(local, symmetric, bytes, 1);
}
static void bare_get(long count) {
  while (count-- > 0) memcpy(local, shared, bytes);
}
static void fetch_add(long count) {
  while (count-- > 0) sink = shmem_long_atomic_fetch_add((long*)symmetric, 1, 1);
}
static void bare_fetch_add(long count) {
  while (count-- > 0) sink = __atomic_fetch_add((long*)shared, 1, __ATOMIC_SEQ_CST);
}
static void barrier(long count) {
  while (count-- > 0) shmem_barrier_all();
}
static void bare_barrier(long count) {
#ifndef NO_TWIN
  while (count-- > 0) MPI_Barrier(MPI_COMM_WORLD);
#endif
}

typedef void Workload(long count);
static const struct {
  const char* name;
  Workload* own;
  Workload* twin;
} workloads[] = {{"put", put, bare_put},
                 {"get", get, bare_get},
                 {"fetch_add", fetch_add, bare_fetch_add},
                 {"barrier", barrier, bare_barrier}};

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

/* PE 0's seconds, on all PEs. */
static double timed(Workload* workload, long count) {
  static double seconds;
  shmem_barrier_all();
  const double start = now();
  if (shmem_my_pe() == 0 || workload == barrier || workload == bare_barrier) workload(count);
  seconds = now() - start;
  shmem_barrier_all();
  return shmem_double_g(&seconds, 0);
}

static int ascending(const void* a, const void* b) {
  return (*(const double*)a > *(const double*)b) - (*(const double*)a < *(const double*)b);
}

static void compare(Workload* own, Workload* twin) {
  double times[2][SAMPLES];
  long count = 1;
  /* Twice, since one run can be long by chance. */
  for (int check = 0; check < 2; check++) {
    while (timed(own, count) < least_sample_seconds) count *= 2;
  }
  for (int sample = 0; sample < SAMPLES; sample++) {
    times[0][sample] = timed(own, count) / (double)count * 1e9;
    times[1][sample] = timed(twin, count) / (double)count * 1e9;
  }
  for (int side = 0; side < 2; side++) qsort(times[side], SAMPLES, sizeof(double), ascending);
  if (shmem_my_pe() == 0) printf("%g %g\n", times[0][SAMPLES / 2], times[1][SAMPLES / 2]);
  fflush(stdout);
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  shmem_init();
  bytes = strtoul(argv[2], NULL, 10);
  symmetric = shmem_align(4096, bytes + 4096);
  local = aligned_alloc(4096, (bytes / 4096 + 1) * 4096);
  memset(local, 1, bytes);
#ifdef NO_TWIN
  shared = symmetric;
#else
  MPI_Init(NULL, NULL);
  shared = shmem_ptr(symmetric, 1);
#endif
  for (size_t i = 0; i < sizeof workloads / sizeof *workloads; i++) {
    if (strcmp(argv[1], workloads[i].name) == 0) compare(workloads[i].own, workloads[i].twin);
  }
#ifndef NO_TWIN
  MPI_Finalize();
#endif
  shmem_finalize();
  return 0;
}
