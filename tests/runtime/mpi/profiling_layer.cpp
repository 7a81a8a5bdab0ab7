// A profiling layer. With NONBLOCKING in the environment, it turns each collective of the tests into its
// nonblocking form and a wait.
#include <mpi.h>

#include <cstdlib>

namespace {

template <class Blocking, class Nonblocking, class... Arguments>
int either(Blocking blocking, Nonblocking nonblocking, Arguments... arguments) {
  if (std::getenv("NONBLOCKING") == nullptr) return blocking(arguments...);
  MPI_Request request = MPI_REQUEST_NULL;
  const int code = nonblocking(arguments..., &request);
  return code != MPI_SUCCESS ? code : PMPI_Wait(&request, MPI_STATUS_IGNORE);
}

using In = const void*;
using List = const int*;
using Type = MPI_Datatype;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
int MPI_Barrier(MPI_Comm comm) { return either(PMPI_Barrier, PMPI_Ibarrier, comm); }
int MPI_Bcast(void* data, int n, Type t, int root, MPI_Comm comm) {
  return either(PMPI_Bcast, PMPI_Ibcast, data, n, t, root, comm);
}
int MPI_Gather(In in, int n, Type t, void* out, int m, Type u, int root, MPI_Comm comm) {
  return either(PMPI_Gather, PMPI_Igather, in, n, t, out, m, u, root, comm);
}
int MPI_Gatherv(In in, int n, Type t, void* out, List m, List at, Type u, int root, MPI_Comm comm) {
  return either(PMPI_Gatherv, PMPI_Igatherv, in, n, t, out, m, at, u, root, comm);
}
int MPI_Scatter(In in, int n, Type t, void* out, int m, Type u, int root, MPI_Comm comm) {
  return either(PMPI_Scatter, PMPI_Iscatter, in, n, t, out, m, u, root, comm);
}
int MPI_Scatterv(In in, List n, List at, Type t, void* out, int m, Type u, int root, MPI_Comm comm) {
  return either(PMPI_Scatterv, PMPI_Iscatterv, in, n, at, t, out, m, u, root, comm);
}
int MPI_Allgather(In in, int n, Type t, void* out, int m, Type u, MPI_Comm comm) {
  return either(PMPI_Allgather, PMPI_Iallgather, in, n, t, out, m, u, comm);
}
int MPI_Allgatherv(In in, int n, Type t, void* out, List m, List at, Type u, MPI_Comm comm) {
  return either(PMPI_Allgatherv, PMPI_Iallgatherv, in, n, t, out, m, at, u, comm);
}
int MPI_Alltoall(In in, int n, Type t, void* out, int m, Type u, MPI_Comm comm) {
  return either(PMPI_Alltoall, PMPI_Ialltoall, in, n, t, out, m, u, comm);
}
int MPI_Alltoallv(In in, List n, List from, Type t, void* out, List m, List at, Type u, MPI_Comm comm) {
  return either(PMPI_Alltoallv, PMPI_Ialltoallv, in, n, from, t, out, m, at, u, comm);
}
int MPI_Alltoallw(In in, List n, List from, const Type* t, void* out, List m, List at, const Type* u,
                  MPI_Comm comm) {
  return either(PMPI_Alltoallw, PMPI_Ialltoallw, in, n, from, t, out, m, at, u, comm);
}
int MPI_Reduce(In in, void* out, int n, Type t, MPI_Op op, int root, MPI_Comm comm) {
  return either(PMPI_Reduce, PMPI_Ireduce, in, out, n, t, op, root, comm);
}
int MPI_Allreduce(In in, void* out, int n, Type t, MPI_Op op, MPI_Comm comm) {
  return either(PMPI_Allreduce, PMPI_Iallreduce, in, out, n, t, op, comm);
}
int MPI_Scan(In in, void* out, int n, Type t, MPI_Op op, MPI_Comm comm) {
  return either(PMPI_Scan, PMPI_Iscan, in, out, n, t, op, comm);
}
int MPI_Exscan(In in, void* out, int n, Type t, MPI_Op op, MPI_Comm comm) {
  return either(PMPI_Exscan, PMPI_Iexscan, in, out, n, t, op, comm);
}
int MPI_Reduce_scatter_block(In in, void* out, int n, Type t, MPI_Op op, MPI_Comm comm) {
  return either(PMPI_Reduce_scatter_block, PMPI_Ireduce_scatter_block, in, out, n, t, op, comm);
}
int MPI_Reduce_scatter(In in, void* out, List n, Type t, MPI_Op op, MPI_Comm comm) {
  return either(PMPI_Reduce_scatter, PMPI_Ireduce_scatter, in, out, n, t, op, comm);
}
int MPI_Neighbor_allgather(In in, int n, Type t, void* out, int m, Type u, MPI_Comm comm) {
  return either(PMPI_Neighbor_allgather, PMPI_Ineighbor_allgather, in, n, t, out, m, u, comm);
}
int MPI_Neighbor_alltoall(In in, int n, Type t, void* out, int m, Type u, MPI_Comm comm) {
  return either(PMPI_Neighbor_alltoall, PMPI_Ineighbor_alltoall, in, n, t, out, m, u, comm);
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
