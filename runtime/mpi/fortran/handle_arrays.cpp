#include "runtime/mpi/fortran/handle_arrays.hpp"

// For a null communicator the counts are 0, so that the program's own call reports the error.
namespace berth::runtime::fortran {

int peer_count(MPI_Fint comm) {
  MPI_Comm converted = PMPI_Comm_f2c(comm);
  int is_inter = 0;
  int size = 0;
  if (converted != MPI_COMM_NULL && PMPI_Comm_test_inter(converted, &is_inter) == MPI_SUCCESS)
    (is_inter != 0 ? PMPI_Comm_remote_size : PMPI_Comm_size)(converted, &size);
  return size;
}

NeighborCounts neighbor_counts(MPI_Fint comm) {
  MPI_Comm converted = PMPI_Comm_f2c(comm);
  int topology = MPI_UNDEFINED;
  if (converted != MPI_COMM_NULL) PMPI_Topo_test(converted, &topology);
  NeighborCounts counts;
  if (topology == MPI_CART) {
    int dimensions = 0;
    PMPI_Cartdim_get(converted, &dimensions);
    counts = {2 * dimensions, 2 * dimensions};
  } else if (topology == MPI_GRAPH) {
    int rank = 0;
    PMPI_Comm_rank(converted, &rank);
    PMPI_Graph_neighbors_count(converted, rank, &counts.sources);
    counts.destinations = counts.sources;
  } else if (topology == MPI_DIST_GRAPH) {
    int is_weighted = 0;
    PMPI_Dist_graph_neighbors_count(converted, &counts.sources, &counts.destinations, &is_weighted);
  }
  return counts;
}

}  // namespace berth::runtime::fortran
