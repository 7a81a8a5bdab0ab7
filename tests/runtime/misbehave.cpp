// usage: misbehave HOW
// The last rank misbehaves, while the others wait for it.
#include <mpi.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <string_view>
#include <thread>

namespace {

void commit_fault(std::string_view how, int rank, int size) {
  if (how == "crash") std::raise(SIGKILL);
  if (how == "fail") ::_exit(3);
  if (how == "leave") ::_exit(0);
  if (how == "abort") MPI_Abort(MPI_COMM_WORLD, 7);
  if (how == "abort-256") MPI_Abort(MPI_COMM_WORLD, 256);
  if (how == "bad-rank") MPI_Send(&rank, 1, MPI_INT, size, 0, MPI_COMM_WORLD);
  if (how == "hang") ::pause();
  if (how == "slow") ::sleep(4);
  if (how == "stray") MPI_Send(&rank, 1, MPI_INT, 0, 8, MPI_COMM_WORLD);
}

// Each rank accesses the next one's part of a dynamic window.
void misuse_window(std::string_view how, int rank, int size) {
  MPI_Win window = MPI_WIN_NULL;
  MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &window);
  const int next = (rank + 1) % size;
  if (how == "window-deadlock") {
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, window);
    MPI_Barrier(MPI_COMM_WORLD);
  }
  do {
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, next, 0, window);
    if (how == "window-unattached" && rank == 0) MPI_Put(&rank, 1, MPI_INT, next, 4096, 1, MPI_INT, window);
    MPI_Win_unlock(next, window);
  } while (how == "window-chatter");
  MPI_Win_free(&window);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const std::string_view how = argv[1];
  int level = how.starts_with("threads") ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE;
  MPI_Init_thread(&argc, &argv, level, &level);
  int rank = 0;
  int size = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  const bool culprit = rank == size - 1;
  std::printf("%d %d\n", ::getpid(), ::getppid());
  std::fflush(stdout);
  MPI_Barrier(MPI_COMM_WORLD);

  if (culprit) commit_fault(how, rank, size);
  if (how.starts_with("window")) misuse_window(how, rank, size);
  int word = 0;
  if (how == "deadlock") MPI_Recv(&word, 1, MPI_INT, (rank + 1) % size, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  if (how.starts_with("threads")) {
    const std::jthread other([&] {
      if (how == "threads-deadlock") MPI_Probe(rank, 6, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      ::sleep(4);
      MPI_Send(&rank, 1, MPI_INT, rank, 7, MPI_COMM_WORLD);
    });
    MPI_Recv(&word, 1, MPI_INT, rank, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
  if (how == "send-first") MPI_Ssend(&word, 1, MPI_INT, (rank + 1) % size, 7, MPI_COMM_WORLD);
  if (how == "stray" && rank == 0)
    MPI_Recv(&word, 1, MPI_INT, size - 1, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  while (how == "chatter") {
    MPI_Barrier(MPI_COMM_WORLD);
    ::usleep(1000);
  }
  if (how == "linger") {
    MPI_Finalize();
    return culprit ? ::pause() : 0;
  }
  MPI_Finalize();
  return culprit && how == "fail-late" ? 4 : 0;
}
