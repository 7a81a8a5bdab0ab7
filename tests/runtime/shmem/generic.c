/* The C11 generic forms pick the function for the type, and a profiling library sees the call. */
#include <complex.h>
#include <pshmem.h>
#include <stdio.h>

static int profiled;

void shmem_short_p(short* dest, short value, int pe) {
  ++profiled;
  pshmem_short_p(dest, value, pe);
}

int main(void) {
  static short shorts[3];
  static double real;
  static uint32_t bits;
  static int64_t count;
  static uint64_t signal;
  static double complex number;
  static long sync[SHMEM_BARRIER_SYNC_SIZE];
  const short two = 2;

  start_pes(0);
  const int next = (_my_pe() + 1) % _num_pes();
  shmem_p(shorts, 1, next);
  shmem_put(SHMEM_CTX_DEFAULT, &shorts[1], &two, 1, next);
  shmem_atomic_set(&real, 0.5, next);
  shmem_atomic_or(SHMEM_CTX_DEFAULT, &bits, 6, next);
  shmem_fadd(&count, 1L << 40, next);
  shmem_wait_until(&count, SHMEM_CMP_NE, 0);
  shmem_signal_set(&signal, 4, next);
  shmem_fence();
  shmem_signal_add(SHMEM_CTX_DEFAULT, &signal, 1, next);
  shmem_signal_wait_until(&signal, SHMEM_CMP_EQ, 5);
  shmem_quiet();
  shmem_sync(0, 0, shmem_n_pes(), sync);
  number = I;
  shmem_prod_reduce(SHMEM_TEAM_WORLD, &number, &number, 1);
  shmem_sync(SHMEM_TEAM_WORLD);
  printf("%d %d %d %g %u %ld %g %d\n", shorts[0], shorts[1], shorts[2], shmem_g((const double*)&real, next),
         bits, count, creal(number), profiled);
  return 0;
}
