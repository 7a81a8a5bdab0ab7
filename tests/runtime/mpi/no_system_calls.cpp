// Sends short messages under a seccomp mode that kills the process at any system call but exit.
#include <linux/seccomp.h>
#include <mpi.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace {

// One message that finds its receive posted, and one that does not.
bool round_trip(long value) {
  long early = 0;
  long late = 0;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Irecv(&late, 1, MPI_LONG, 0, 2, MPI_COMM_WORLD, &request);
  MPI_Send(&value, 1, MPI_LONG, 0, 1, MPI_COMM_WORLD);
  MPI_Send(&value, 1, MPI_LONG, 0, 2, MPI_COMM_WORLD);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Recv(&early, 1, MPI_LONG, 0, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  return early == value && late == value;
}

}  // namespace

int main() {
  MPI_Init(nullptr, nullptr);
  bool right = round_trip(-1);
  // Strict mode cannot be entered under a container's own filter.
  constexpr int skipped = 77;
  if (::prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) != 0) return skipped;
  for (long value = 0; value < 100'000; ++value) right = round_trip(value) && right;
  ::syscall(SYS_exit, right ? 0 : 1);
}
