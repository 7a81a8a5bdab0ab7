// Uses each kind of memory that a machine's ranks share, and branches on all that it receives, which is what
// Valgrind checks. Prints how long messages moved, and the process whose descendants this rank lets in under
// Yama.
#include <mpi.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

enum { length = 100000 };

static int rank;
static int right;
static int left;
static const char* route = "ring";
static long ptracer;

// These three take the place of the C library's.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
ssize_t process_vm_readv(pid_t pid, const struct iovec* local, unsigned long local_count,
                         const struct iovec* remote, unsigned long remote_count, unsigned long flags) {
  const ssize_t moved = syscall(SYS_process_vm_readv, pid, local, local_count, remote, remote_count, flags);
  if (moved > 0) route = "direct";
  return moved;
}

ssize_t process_vm_writev(pid_t pid, const struct iovec* local, unsigned long local_count,
                          const struct iovec* remote, unsigned long remote_count, unsigned long flags) {
  const ssize_t moved = syscall(SYS_process_vm_writev, pid, local, local_count, remote, remote_count, flags);
  if (moved > 0) route = "direct";
  return moved;
}

int prctl(int option, ...) {
  va_list rest;
  va_start(rest, option);
  long values[4] = {va_arg(rest, long)};  // NOLINT(clang-analyzer-valist.Uninitialized)
  const int is_berths = option == PR_SET_PTRACER || option == PR_SET_PDEATHSIG;
  for (int index = 1; !is_berths && index < 4; index++) values[index] = va_arg(rest, long);
  va_end(rest);
  if (option == PR_SET_PTRACER) ptracer = (int)values[0];
  return (int)syscall(SYS_prctl, option, values[0], values[1], values[2], values[3]);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

static void expect(const int* values, int count, int first) {
  for (int index = 0; index < count; index++) {
    if (values[index] != first + index) MPI_Abort(MPI_COMM_WORLD, 3);
  }
}

static void exchange(const int* own, int count, int to, int from, int* got) {
  MPI_Sendrecv(own, count, MPI_INT, to, 0, got, count, MPI_INT, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void use_messages(const int* own) {
  // Undefined bytes that a rank has sent itself must not taint later messages in the same part of its ring.
  int* const undefined = malloc(sizeof(int) * 2 * 4000);
  for (int round = 0; round < 10; round++) exchange(undefined, 4000, rank, rank, undefined + 4000);
  free(undefined);
  for (int count = 1; count <= length; count *= 10) {
    int* const got = malloc(sizeof(int) * (size_t)count);
    exchange(own, count, right, left, got);
    expect(got, count, left);
    free(got);
  }
}

enum WindowMemory { from_malloc, from_alloc_mem, from_win_allocate };

static void use_window(const int* own, enum WindowMemory source) {
  int* const private_memory = malloc(sizeof(int) * length);
  int* memory = private_memory;
  MPI_Win window;
  if (source == from_alloc_mem) MPI_Alloc_mem(sizeof(int) * length, MPI_INFO_NULL, &memory);
  if (source == from_win_allocate) {
    MPI_Win_allocate(sizeof(int) * length, sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &window);
  } else {
    MPI_Win_create(memory, sizeof(int) * length, sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &window);
  }
  MPI_Win_fence(0, window);
  MPI_Put(own, length, MPI_INT, right, 0, length, MPI_INT, window);
  MPI_Win_fence(0, window);
  expect(memory, length, left);
  MPI_Win_free(&window);
  if (source == from_alloc_mem) MPI_Free_mem(memory);
  free(private_memory);
}

static void use_shared_pointer(int size) {
  MPI_File file;
  MPI_Offset end = 0;
  MPI_File_open(MPI_COMM_WORLD, "neighbours.dat",
                MPI_MODE_CREATE | MPI_MODE_WRONLY | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);
  MPI_File_write_shared(file, "x", 1, MPI_CHAR, MPI_STATUS_IGNORE);
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_File_get_position_shared(file, &end);
  if (end != size) MPI_Abort(MPI_COMM_WORLD, 4);
  MPI_File_close(&file);
}

int main(void) {
  // Without address randomisation it is at the same place in every rank, so a copy from the wrong process
  // succeeds.
  static int own[length];
  int size = 0;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  right = (rank + 1) % size;
  left = (rank + size - 1) % size;
  for (int index = 0; index < length; index++) own[index] = rank + index;
  use_messages(own);
  use_window(own, from_malloc);
  use_window(own, from_alloc_mem);
  use_window(own, from_win_allocate);
  use_shared_pointer(size);
  printf("%s %ld\n", route, ptracer);
  return MPI_Finalize();
}
