/* Passes a token round the ranks, then prints what each rank was given on its node. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { LINE = 256 };

static const char* variable(const char* name) {
  const char* value = getenv(name);
  return value != NULL ? value : "unset";
}

int main(int argc, char** argv) {
  int rank = 0;
  int size = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);

  const int next = (rank + 1) % size;
  const int previous = (rank + size - 1) % size;
  int token = 0;
  if (rank > 0) MPI_Recv(&token, 1, MPI_INT, previous, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  token += 1;
  if (size > 1) MPI_Send(&token, 1, MPI_INT, next, 0, MPI_COMM_WORLD);
  if (size > 1 && rank == 0) MPI_Recv(&token, 1, MPI_INT, previous, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);

  char node[MPI_MAX_PROCESSOR_NAME];
  int length = 0;
  MPI_Get_processor_name(node, &length);
  char line[LINE] = "";
  snprintf(line, LINE, "%s: IPATH_UNIT=%s PSM_SHAREDCONTEXTS_MAX=%s", node, variable("IPATH_UNIT"),
           variable("PSM_SHAREDCONTEXTS_MAX"));
  char(*lines)[LINE] = calloc((size_t)size, LINE);
  MPI_Gather(line, LINE, MPI_CHAR, lines, LINE, MPI_CHAR, 0, MPI_COMM_WORLD);
  if (rank == 0) {
    int other = 0; /* GCC 4 allows no declaration in the loop, unless it is given -std=c99. */
    for (; other < size; other++) printf("rank %d on %s\n", other, lines[other]);
    printf("the token passed %d of %d ranks\n", token, size);
  }
  free(lines);
  MPI_Finalize();
  return rank == 0 && token != size;
}
