// usage: crashes HOW
// The last rank crashes or hangs, once all the others are waiting for it in one call. e2e/stacks.sh finds the
// lines that a stack must name by the comments at their ends.
#include <mpi.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static int* volatile nowhere;
// Counting after a call keeps the compiler from making it a tail call, which leaves no frame.
static volatile int calls;
static sigjmp_buf recovery;

__attribute__((always_inline)) static inline void store(void) {
  *nowhere = 1;  // store
}

__attribute__((noinline)) static void* solve(void* unused) {
  store();  // solve
  ++calls;
  return unused;
}

__attribute__((noinline)) static void recurse(void) {
  if (calls >= 0) recurse();  // recurse
  ++calls;
}

static void recover(int number) { siglongjmp(recovery, number); }

static void say_and_die(int number) {
  static const char text[] = "the program's own handler\n";
  if (write(STDERR_FILENO, text, sizeof text - 1) < 0) _exit(1);
  signal(number, SIG_DFL);
  raise(number);
}

static void crash_in_thread(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, solve, NULL);
  pthread_join(thread, NULL);
}

static void crash_in_child(void) {
  if (fork() == 0) solve(NULL);
  int status = 0;
  if (wait(&status) < 0 || !WIFSIGNALED(status) || WTERMSIG(status) != SIGSEGV) exit(1);
}

static void crash_and_recover(void) {
  if (sigsetjmp(recovery, 1) == 0) solve(NULL);
}

__attribute__((noinline)) static void misbehave(const char* how) {
  int word = 0;
  if (strcmp(how, "own-handler") == 0) signal(SIGSEGV, say_and_die);
  if (strcmp(how, "segv") == 0 || strcmp(how, "own-handler") == 0) solve(NULL);  // segv
  if (strcmp(how, "abort") == 0) abort();                                        // abort
  if (strcmp(how, "overflow") == 0) recurse();
  if (strcmp(how, "thread") == 0) crash_in_thread();
  if (strcmp(how, "child") == 0) crash_in_child();
  if (strcmp(how, "recover") == 0) crash_and_recover();
  if (strcmp(how, "hang") == 0) pause();  // hang
  if (strcmp(how, "deadlock") == 0)
    MPI_Recv(&word, 1, MPI_INT, 0, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE);  // deadlock
  ++calls;
}

__attribute__((noinline)) static void wait_for(int rank) {
  int word = 0;
  MPI_Sendrecv_replace(&word, 1, MPI_INT, rank, 0, rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);  // wait_for
  ++calls;
}

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  if (strcmp(argv[1], "recover") == 0) signal(SIGSEGV, recover);
  MPI_Init(&argc, &argv);
  int rank = 0;
  int size = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  if (rank < size - 1) {
    wait_for(size - 1);  // others
  } else {
    int word = 0;
    for (int other = 0; other < rank; ++other)
      MPI_Recv(&word, 1, MPI_INT, other, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    misbehave(argv[1]);  // last
    for (int other = 0; other < rank; ++other) MPI_Send(&word, 1, MPI_INT, other, 0, MPI_COMM_WORLD);
  }
  return MPI_Finalize();
}
