// A profiler, and what C sees of Fortran's attributes and statuses.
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

int are_ignored_in_c(const MPI_Fint* status, const MPI_Fint* statuses) {
  return status == MPI_F_STATUS_IGNORE && statuses == MPI_F_STATUSES_IGNORE;
}
