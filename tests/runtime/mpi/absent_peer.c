// Each step finishes only if one rank can do it while the other makes no MPI call. The absent rank waits for
// a file that the other then makes.
#include <mpi.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum { length = 300000 };

static void expect(int holds) {
  if (!holds) MPI_Abort(MPI_COMM_WORLD, 3);
}

static void await_file(const char* name) {
  while (unlink(name) != 0) usleep(1000);
}

static void make_file(const char* name) {
  FILE* const file = fopen(name, "w");
  expect(file != NULL && fclose(file) == 0);
}

static void receive_from_absent_sender(int rank) {
  static int values[length];
  if (rank == 0) {
    MPI_Request request;
    for (int index = 0; index < length; index++) values[index] = index;
    MPI_Isend(values, length, MPI_INT, 1, 0, MPI_COMM_WORLD, &request);
    await_file("received");
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  } else {
    MPI_Recv(values, length, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    make_file("received");
    for (int index = 0; index < length; index++) expect(values[index] == index);
  }
}

// A sender that knows that its message has arrived may take the buffer away.
static void unmap_after_arrival(int rank) {
  const size_t bytes = length * sizeof(int);
  int* const values = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (rank == 0) {
    MPI_Request request;
    values[0] = 9;
    MPI_Isend(values, length, MPI_INT, 1, 0, MPI_COMM_WORLD, &request);
    MPI_Request_free(&request);
    await_file("arrived");
  } else {
    MPI_Recv(values, length, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    make_file("arrived");
    expect(values[0] == 9);
  }
  munmap(values, bytes);
  MPI_Barrier(MPI_COMM_WORLD);
}

static void send_to_absent_receiver(int rank) {
  static int values[length];
  if (rank == 0) {
    values[length - 1] = 5;
    MPI_Send(values, length, MPI_INT, 1, 0, MPI_COMM_WORLD);
    make_file("sent");
  } else {
    MPI_Request request;
    MPI_Probe(0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Irecv(values, length, MPI_INT, 0, 0, MPI_COMM_WORLD, &request);
    await_file("sent");
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    expect(values[length - 1] == 5);
  }
}

static void count_at_absent_target(int rank) {
  int* count = NULL;
  MPI_Win window;
  MPI_Alloc_mem(sizeof *count, MPI_INFO_NULL, &count);
  *count = 40;
  MPI_Win_create(count, rank == 0 ? sizeof *count : 0, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
  if (rank == 0) {
    await_file("counted");
  } else {
    const int two = 2;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
    MPI_Accumulate(&two, 1, MPI_INT, 0, 0, 1, MPI_INT, MPI_SUM, window);
    MPI_Win_unlock(0, window);
    make_file("counted");
  }
  MPI_Win_free(&window);
  expect(*count == (rank == 0 ? 42 : 40));
  MPI_Free_mem(count);
}

int main(void) {
  int rank = 0;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  receive_from_absent_sender(rank);
  unmap_after_arrival(rank);
  send_to_absent_receiver(rank);
  count_at_absent_target(rank);
  return MPI_Finalize();
}
