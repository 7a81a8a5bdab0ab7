// Open MPI 5's extension for fault tolerance, ULFM. A binding such as mpi4py refers to these functions
// whether or not its user calls them, and would not load without them.
//
// In berth the failure of a process ends the job. So while a program runs no process has failed, and all but
// two of the functions are ordinary calls. A program that is itself linked to them counts on surviving a
// failure, so mpirun hides this library when it looks at a program, and hands that one to Open MPI.
#include <mpi.h>
#include <stdio.h>

// NOLINTBEGIN(readability-identifier-naming)

int MPIX_Comm_get_failed(MPI_Comm comm, MPI_Group* failed) {
  *failed = MPI_GROUP_EMPTY;
  int size = 0;
  return PMPI_Comm_size(comm, &size);
}

int MPIX_Comm_ack_failed(MPI_Comm comm, int most, int* acknowledged) {
  (void)most;
  *acknowledged = 0;
  int size = 0;
  return PMPI_Comm_size(comm, &size);
}

// berth's allreduce reads all its input before it writes a result, so the two may be the same.
int MPIX_Comm_agree(MPI_Comm comm, int* flag) {
  int is_inter = 0;
  const int code = PMPI_Comm_test_inter(comm, &is_inter);
  if (code != MPI_SUCCESS) return code;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return PMPI_Allreduce(is_inter ? flag : MPI_IN_PLACE, flag, 1, MPI_INT, MPI_BAND, comm);
}

int MPIX_Comm_shrink(MPI_Comm comm, MPI_Comm* survivors) { return PMPI_Comm_split(comm, 0, 0, survivors); }

int MPIX_Comm_is_revoked(MPI_Comm comm, int* flag) {
  *flag = 0;
  int size = 0;
  return PMPI_Comm_size(comm, &size);
}

static int refuse(const char* function, MPI_Comm comm) {
  // NOLINTNEXTLINE(clang-analyzer-security.insecureAPI.DeprecatedOrUnsafeBufferHandling): glibc has no fprintf_s.
  fprintf(stderr, "berth: %s is not supported. Start the program with mpirun -mpi openmpi.\n", function);
  PMPI_Comm_call_errhandler(comm, MPI_ERR_UNSUPPORTED_OPERATION);
  return MPI_ERR_UNSUPPORTED_OPERATION;
}

int MPIX_Comm_revoke(MPI_Comm comm) { return refuse(__func__, comm); }

// The ranks may order this differently among the communicator's other collectives, so it is no MPI_Iallreduce.
int MPIX_Comm_iagree(MPI_Comm comm, const int* flag, const MPI_Request* request) {
  (void)flag;
  (void)request;
  return refuse(__func__, comm);
}

// NOLINTEND(readability-identifier-naming)
