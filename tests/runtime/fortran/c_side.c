// A profiler, and what C sees of Fortran's attributes and statuses.
#include <malloc.h>
#include <mpi.h>

static int barriers;
static int c_value;

int MPI_Barrier(MPI_Comm comm) {
  ++barriers;
  return PMPI_Barrier(comm);
}

// Open MPI's Fortran libraries call the PMPI_ functions.
int profiler_count_is_right(void) {
#ifdef OPEN_MPI
  return barriers == 0;
#else
  return barriers == 1;
#endif
}

MPI_Aint attribute_in_c(int key) {
  MPI_Aint* value = 0;
  int found = 0;
  MPI_Comm_get_attr(MPI_COMM_WORLD, key, &value, &found);
  return found ? *value : -1;
}

MPI_Aint set_pointer_in_c(int key) {
  MPI_Comm_set_attr(MPI_COMM_WORLD, key, &c_value);
  return (MPI_Aint)&c_value;
}

void start_and_wait_in_c(MPI_Fint handle) {
  MPI_Request request = MPI_Request_f2c(handle);
  MPI_Start(&request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);  // NOLINT(clang-analyzer-optin.mpi.MPI-Checker): MPI_Start began it.
}

void wait_in_c(MPI_Fint handle) {
  MPI_Request request = MPI_Request_f2c(handle);
  MPI_Wait(&request, MPI_STATUS_IGNORE);  // NOLINT(clang-analyzer-optin.mpi.MPI-Checker): Fortran began it.
}

int key_from_c(void) {
  int key = 0;
  MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, &key, 0);
  return key;
}

size_t bytes_allocated(void) { return mallinfo2().uordblks; }

int are_ignored_in_c(const MPI_Fint* status, const MPI_Fint* statuses) {
  return status == MPI_F_STATUS_IGNORE && statuses == MPI_F_STATUSES_IGNORE;
}
