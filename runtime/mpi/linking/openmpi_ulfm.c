// Open MPI 5's extension for fault tolerance, ULFM. A binding that was built with it, such as mpi4py, refers
// to these functions whether or not its user calls them, and would not load without them. One whose
// references are weak has its own way of doing without, and is not given this library (redirect.c).
//
// In berth the failure of a process ends the job. So while a program runs no process has failed, and all but
// one of the functions are ordinary calls. A program that is itself linked to them counts on surviving a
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
int MPIX_Comm_iagree(MPI_Comm comm, int* flag, MPI_Request* request) {
  int is_inter = 0;
  const int code = PMPI_Comm_test_inter(comm, &is_inter);
  if (code != MPI_SUCCESS) return code;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return PMPI_Iallreduce(is_inter ? flag : MPI_IN_PLACE, flag, 1, MPI_INT, MPI_BAND, comm, request);
}

int MPIX_Comm_agree(MPI_Comm comm, int* flag) {
  MPI_Request request = MPI_REQUEST_NULL;
  const int code = MPIX_Comm_iagree(comm, flag, &request);
  return code != MPI_SUCCESS ? code : PMPI_Wait(&request, MPI_STATUS_IGNORE);
}

int MPIX_Comm_shrink(MPI_Comm comm, MPI_Comm* survivors) { return PMPI_Comm_split(comm, 0, 0, survivors); }

int MPIX_Comm_is_revoked(MPI_Comm comm, int* flag) {
  *flag = 0;
  int size = 0;
  return PMPI_Comm_size(comm, &size);
}

int MPIX_Comm_revoke(MPI_Comm comm) {
  fputs("berth: MPIX_Comm_revoke is not supported. Start the program with mpirun -mpi openmpi.\n", stderr);
  PMPI_Comm_call_errhandler(comm, MPI_ERR_UNSUPPORTED_OPERATION);
  return MPI_ERR_UNSUPPORTED_OPERATION;
}

// NOLINTEND(readability-identifier-naming)
