/* usage: workloads WORKLOAD|nothing BYTES
 * Prints the median microseconds for one operation. Standard MPI only. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SAMPLES = 21, IN_FLIGHT = 64, PENDING = 10000 };
static const double least_sample_seconds = 0.005;
static const double longest_run_seconds = 1;

static int rank;
static int ranks;
static int bytes;
static char* outgoing;
static char* incoming;
/* It exposes `incoming`, if the workload is one-sided. */
static MPI_Win window;

/* Each returns how many operations it made. A sender writes its data first, as a real one would. */

static int pingpong(void) {
  const int other = 1 - rank;
  if (rank == 1) MPI_Recv(incoming, bytes, MPI_CHAR, other, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  memcpy(outgoing, incoming, (size_t)bytes);
  MPI_Send(outgoing, bytes, MPI_CHAR, other, 0, MPI_COMM_WORLD);
  if (rank == 0) MPI_Recv(incoming, bytes, MPI_CHAR, other, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  return 2;
}

static int stream(void) {
  MPI_Request requests[IN_FLIGHT];
  for (int i = 0; i < IN_FLIGHT; i++) {
    if (rank == 0) {
      MPI_Isend(outgoing, bytes, MPI_CHAR, 1, 0, MPI_COMM_WORLD, &requests[i]);
    } else {
      MPI_Irecv(incoming + (long)i * bytes, bytes, MPI_CHAR, 0, 0, MPI_COMM_WORLD, &requests[i]);
    }
  }
  MPI_Waitall(IN_FLIGHT, requests, MPI_STATUSES_IGNORE);
  MPI_Bcast(outgoing, 1, MPI_CHAR, 1, MPI_COMM_WORLD);
  return IN_FLIGHT;
}

static int barrier(void) {
  MPI_Barrier(MPI_COMM_WORLD);
  return 1;
}

static int allreduce(void) {
  memset(outgoing, 0, (size_t)bytes);
  MPI_Allreduce(outgoing, incoming, bytes / (int)sizeof(double), MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return 1;
}

static int alltoall(void) {
  memset(outgoing, 0, (size_t)bytes * (size_t)ranks);
  MPI_Alltoall(outgoing, bytes, MPI_CHAR, incoming, bytes, MPI_CHAR, MPI_COMM_WORLD);
  return 1;
}

static int allgather(void) {
  memset(outgoing, 0, (size_t)bytes);
  MPI_Allgather(outgoing, bytes, MPI_CHAR, incoming, bytes, MPI_CHAR, MPI_COMM_WORLD);
  return 1;
}

static int bcast(void) {
  for (int root = 0; root < ranks; root++) {
    if (rank == root) memset(incoming, 0, (size_t)bytes);
    MPI_Bcast(incoming, bytes, MPI_CHAR, root, MPI_COMM_WORLD);
  }
  return ranks;
}

static int ring(void) {
  memset(outgoing, 0, (size_t)bytes);
  MPI_Sendrecv(outgoing, bytes, MPI_CHAR, (rank + 1) % ranks, 0, incoming, bytes, MPI_CHAR,
               (rank + ranks - 1) % ranks, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  return 1;
}

/* Each message is for the last receive that is left, and then each receive for the last message. */
static int matching(void) {
  static MPI_Request requests[PENDING];
  for (int sends_first = 0; sends_first < 2; sends_first++) {
    const int first = rank != sends_first;
    if (!first) MPI_Barrier(MPI_COMM_WORLD);
    for (int i = 0; i < PENDING; i++) {
      if (rank == 0) {
        MPI_Isend(outgoing, bytes, MPI_CHAR, 1, i, MPI_COMM_WORLD, &requests[i]);
      } else {
        MPI_Irecv(incoming + (long)i * bytes, bytes, MPI_CHAR, 0, PENDING - 1 - i, MPI_COMM_WORLD,
                  &requests[i]);
      }
    }
    if (rank == 0) MPI_Waitall(PENDING, requests, MPI_STATUSES_IGNORE);
    if (first) MPI_Barrier(MPI_COMM_WORLD);
    MPI_Waitall(PENDING, requests, MPI_STATUSES_IGNORE);
  }
  return 2 * PENDING;
}

/* In these two, rank 1 waits for the broadcast that ends the sample. */

static int put(void) {
  if (rank != 0) return 1;
  MPI_Put(outgoing, bytes, MPI_CHAR, 1, 0, bytes, MPI_CHAR, window);
  MPI_Win_flush(1, window);
  return 1;
}

static int fetch(void) {
  const long one = 1;
  long before = 0;
  if (rank != 0) return 1;
  MPI_Fetch_and_op(&one, &before, MPI_LONG, 1, 0, MPI_SUM, window);
  MPI_Win_flush(1, window);
  return 1;
}

static int alltoallv(void) {
  int* const counts = malloc(2 * (size_t)ranks * sizeof(int));
  int* const starts = counts + ranks;
  for (int other = 0; other < ranks; other++) {
    counts[other] = bytes / (1 + (rank + other) % 3);
    starts[other] = other * bytes;
  }
  MPI_Alltoallv(outgoing, counts, starts, MPI_CHAR, incoming, counts, starts, MPI_CHAR, MPI_COMM_WORLD);
  free(counts);
  return 1;
}

static const struct {
  const char* name;
  int (*work)(void);
  /* How many messages `incoming` holds, besides one for each rank. */
  int messages;
} workloads[] = {{"pingpong", pingpong, 0},
                 {"stream", stream, IN_FLIGHT},
                 {"barrier", barrier, 0},
                 {"allreduce", allreduce, 0},
                 {"alltoall", alltoall, 0},
                 {"alltoallv", alltoallv, 0},
                 {"put", put, 0},
                 {"fetch", fetch, 0},
                 {"allgather", allgather, 0},
                 {"bcast", bcast, 0},
                 {"ring", ring, 0},
                 {"matching", matching, PENDING}};

/* Rank 0's clock decides when a sample is long enough. */
static double sample(int (*work)(void), int* repeats) {
  for (;; *repeats *= 2) {
    long operations = 0;
    const double start = MPI_Wtime();
    for (int i = 0; i < *repeats; i++) operations += work();
    double seconds = MPI_Wtime() - start;
    MPI_Bcast(&seconds, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    if (seconds >= least_sample_seconds) return 1e6 * seconds / (double)operations;
  }
}

static int by_value(const void* a, const void* b) {
  const double difference = *(const double*)a - *(const double*)b;
  return (difference > 0) - (difference < 0);
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  int (*work)(void) = NULL;
  int messages = 0;
  for (size_t i = 0; i < sizeof workloads / sizeof *workloads; i++) {
    if (strcmp(argv[1], workloads[i].name) != 0) continue;
    work = workloads[i].work;
    messages = workloads[i].messages;
  }
  if (work == NULL && strcmp(argv[1], "nothing") != 0) return 2;

  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  if (work != NULL) {
    bytes = (int)strtol(argv[2], NULL, 10);
    outgoing = calloc((size_t)ranks, (size_t)bytes + 1);
    incoming = calloc((size_t)messages + (size_t)ranks, (size_t)bytes + 1);
    const int is_one_sided = work == put || work == fetch;
    if (is_one_sided) {
      MPI_Win_create(incoming, bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
      MPI_Win_lock_all(0, window);
    }
    double samples[SAMPLES];
    int repeats = 1;
    const double deadline = MPI_Wtime() + longest_run_seconds;
    int taken = 0;
    for (int late = 0; taken < SAMPLES && !late;) {
      samples[taken++] = sample(work, &repeats);
      late = taken >= 3 && MPI_Wtime() > deadline;
      MPI_Bcast(&late, 1, MPI_INT, 0, MPI_COMM_WORLD);
    }
    if (is_one_sided) {
      MPI_Win_unlock_all(window);
      MPI_Win_free(&window);
    }
    qsort(samples, (size_t)taken, sizeof *samples, by_value);
    if (rank == 0) printf("%f\n", samples[taken / 2]);
  }
  return MPI_Finalize();
}
