// Prints RANK/SIZE, the MPI's name, the node, and the grant's unit and contexts.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char* shown(const char* variable) {
  const char* const value = getenv(variable);
  return value != NULL ? value : "-";
}

int main(void) {
  char library[MPI_MAX_LIBRARY_VERSION_STRING];
  int length = 0;
  int rank = 0;
  int size = 0;
  const int one = 1;
  MPI_Init(NULL, NULL);
#ifdef NEEDS_EXTENSION
  int MPIX_Query_cuda_support(void);
  MPIX_Query_cuda_support();
#endif
  MPI_Get_library_version(library, &length);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Allreduce(&one, &size, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  printf("%d/%d %.*s %s %s %s\n", rank, size, (int)strcspn(library, " "), library, shown("BERTH_NODE"),
         shown("IPATH_UNIT"), shown("PSM_SHAREDCONTEXTS_MAX"));
  return MPI_Finalize();
}
