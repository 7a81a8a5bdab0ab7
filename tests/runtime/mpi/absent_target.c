// The last rank, and then the second, locks rank 0's part of each kind of window and accesses it, while rank
// 0 makes no MPI call. Rank 0 only watches its memory. It needs three ranks, on at least two machines.
#include <mpi.h>
#include <stdlib.h>
#include <unistd.h>

enum { length = 100000, counter = 0, finished = 1, data = 2 };
enum Flavour { created, allocated, dynamic };

static void expect(int holds) {
  if (!holds) MPI_Abort(MPI_COMM_WORLD, 3);
}

static void access_rank_0(MPI_Win window, MPI_Aint start, int origin) {
  static int values[length];
  const MPI_Aint unit = sizeof(int);
  const int one = 1;
  int before = -1;
  for (int index = 0; index < length; index++) values[index] = origin + index;
  MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
  MPI_Put(values, length, MPI_INT, 0, start + data * unit, length, MPI_INT, window);
  MPI_Fetch_and_op(&one, &before, MPI_INT, 0, start + counter * unit, MPI_SUM, window);
  MPI_Win_flush(0, window);
  expect(before == (origin == 1 ? 1 : 0));
  MPI_Get(values, length - 1, MPI_INT, 0, start + (data + 1) * unit, length - 1, MPI_INT, window);
  MPI_Win_unlock(0, window);
  for (int index = 0; index < length - 1; index++) expect(values[index] == origin + index + 1);
  MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, window);
  MPI_Accumulate(&origin, 1, MPI_INT, 0, start + finished * unit, 1, MPI_INT, MPI_REPLACE, window);
  MPI_Win_unlock(0, window);
}

static void try_flavour(enum Flavour flavour, int rank) {
  const MPI_Aint bytes = (data + length) * sizeof(int);
  int* const own = malloc((size_t)bytes);
  int* memory = own;
  MPI_Win window = MPI_WIN_NULL;
  MPI_Aint start = 0;
  if (flavour == created) MPI_Win_create(memory, bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
  if (flavour == allocated) MPI_Win_allocate(bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &window);
  if (flavour == dynamic) {
    MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    MPI_Win_attach(window, memory, bytes);
    MPI_Get_address(memory, &start);
  }
  memory[counter] = memory[finished] = 0;
  for (int origin = 2; origin > 0; origin--) {
    MPI_Bcast(&start, 1, MPI_AINT, 0, MPI_COMM_WORLD);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == origin) access_rank_0(window, start, origin);
    while (rank == 0 && __atomic_load_n(&memory[finished], __ATOMIC_ACQUIRE) != origin) usleep(1000);
    expect(rank != 0 || memory[data + length - 1] == origin + length - 1);
  }
  MPI_Win_free(&window);
  free(own);
}

int main(void) {
  int rank = 0;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (enum Flavour flavour = created; flavour <= dynamic; flavour++) try_flavour(flavour, rank);
  return MPI_Finalize();
}
