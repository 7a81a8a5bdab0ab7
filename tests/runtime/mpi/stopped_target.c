// Rank 1 writes and reads the window of rank 0 while that process is stopped, which only an adapter's RDMA
// can do. Both ranks must be able to signal each other.
#include <mpi.h>
#include <signal.h>
#include <unistd.h>

enum { length = 1000 };

static int put_and_get(MPI_Win window, int value) {
  int sent[length];
  int fetched[length];
  for (int index = 0; index < length; index++) sent[index] = value;
  MPI_Put(sent, length, MPI_INT, 0, 0, length, MPI_INT, window);
  MPI_Win_flush(0, window);
  MPI_Get(fetched, length, MPI_INT, 0, 0, length, MPI_INT, window);
  MPI_Win_flush(0, window);
  return fetched[0] == value && fetched[length - 1] == value;
}

int main(void) {
  static int memory[length];
  int rank = 0;
  int target = getpid();
  int works = 1;
  MPI_Win window = MPI_WIN_NULL;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Win_create(memory, sizeof memory, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
  MPI_Bcast(&target, 1, MPI_INT, 0, MPI_COMM_WORLD);
  if (rank == 1) {
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
    // The first access asks the target for its key.
    works = put_and_get(window, 1) && kill(target, SIGSTOP) == 0;
    for (int value = 2; value <= 30; value++) works = works && put_and_get(window, value);
    kill(target, SIGCONT);
    MPI_Win_unlock(0, window);
  }
  MPI_Win_free(&window);
  MPI_Finalize();
  return works && (rank == 1 || memory[0] == 30) ? 0 : 1;
}
