// A profiling layer. With NONBLOCKING in the environment, it turns each collective of the tests into its
// nonblocking form and a wait. With PERSISTENT it does the same with the persistent form.
#include <mpi.h>

#include <cstdlib>

namespace {

template <class Blocking, class Nonblocking, class Persistent, class... Arguments>
int any_form(Blocking blocking, Nonblocking nonblocking, [[maybe_unused]] Persistent persistent,
             Arguments... arguments) {
  MPI_Request request = MPI_REQUEST_NULL;
#if MPI_VERSION >= 4
  if (std::getenv("PERSISTENT") != nullptr) {
    if (const int code = persistent(arguments..., MPI_INFO_NULL, &request); code != MPI_SUCCESS) return code;
    PMPI_Start(&request);
    const int code = PMPI_Wait(&request, MPI_STATUS_IGNORE);
    PMPI_Request_free(&request);
    return code;
  }
#endif
  if (std::getenv("NONBLOCKING") == nullptr) return blocking(arguments...);
  const int code = nonblocking(arguments..., &request);
  return code != MPI_SUCCESS ? code : PMPI_Wait(&request, MPI_STATUS_IGNORE);
}

#if MPI_VERSION >= 4
#define PERSISTENT(name) name##_init
#else
#define PERSISTENT(name) nullptr
#endif

using In = const void*;
using List = const int*;
using Type = MPI_Datatype;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
int MPI_Barrier(MPI_Comm comm) {
  return any_form(PMPI_Barrier, PMPI_Ibarrier, PERSISTENT(PMPI_Barrier), comm);
}
int MPI_Bcast(void* data, int n, Type t, int root, MPI_Comm comm) {
  return any_form(PMPI_Bcast, PMPI_Ibcast, PERSISTENT(PMPI_Bcast), data, n, t, root, comm);
}
int MPI_Gather(In in, int n, Type t, void* out, int m, Type u, int root, MPI_Comm comm) {
  return any_form(PMPI_Gather, PMPI_Igather, PERSISTENT(PMPI_Gather), in, n, t, out, m, u, root, comm);
}
int MPI_Gatherv(In in, int n, Type t, void* out, List m, List at, Type u, int root, MPI_Comm comm) {
  return any_form(PMPI_Gatherv, PMPI_Igatherv, PERSISTENT(PMPI_Gatherv), in, n, t, out, m, at, u, root, comm);
}
int MPI_Scatter(In in, int n, Type t, void* out, int m, Type u, int root, MPI_Comm comm) {
  return any_form(PMPI_Scatter, PMPI_Iscatter, PERSISTENT(PMPI_Scatter), in, n, t, out, m, u, root, comm);
}
int MPI_Scatterv(In in, List n, List at, Type t, void* out, int m, Type u, int root, MPI_Comm comm) {
  return any_form(PMPI_Scatterv, PMPI_Iscatterv, PERSISTENT(PMPI_Scatterv), in, n, at, t, out, m, u, root,
                  comm);
}
int MPI_Allgather(In in, int n, Type t, void* out, int m, Type u, MPI_Comm comm) {
  return any_form(PMPI_Allgather, PMPI_Iallgather, PERSISTENT(PMPI_Allgather), in, n, t, out, m, u, comm);
}
int MPI_Allgatherv(In in, int n, Type t, void* out, List m, List at, Type u, MPI_Comm comm) {
  return any_form(PMPI_Allgatherv, PMPI_Iallgatherv, PERSISTENT(PMPI_Allgatherv), in, n, t, out, m, at, u,
                  comm);
}
int MPI_Alltoall(In in, int n, Type t, void* out, int m, Type u, MPI_Comm comm) {
  return any_form(PMPI_Alltoall, PMPI_Ialltoall, PERSISTENT(PMPI_Alltoall), in, n, t, out, m, u, comm);
}
int MPI_Alltoallv(In in, List n, List from, Type t, void* out, List m, List at, Type u, MPI_Comm comm) {
  return any_form(PMPI_Alltoallv, PMPI_Ialltoallv, PERSISTENT(PMPI_Alltoallv), in, n, from, t, out, m, at, u,
                  comm);
}
int MPI_Alltoallw(In in, List n, List from, const Type* t, void* out, List m, List at, const Type* u,
                  MPI_Comm comm) {
  return any_form(PMPI_Alltoallw, PMPI_Ialltoallw, PERSISTENT(PMPI_Alltoallw), in, n, from, t, out, m, at, u,
                  comm);
}
int MPI_Reduce(In in, void* out, int n, Type t, MPI_Op op, int root, MPI_Comm comm) {
  return any_form(PMPI_Reduce, PMPI_Ireduce, PERSISTENT(PMPI_Reduce), in, out, n, t, op, root, comm);
}
int MPI_Allreduce(In in, void* out, int n, Type t, MPI_Op op, MPI_Comm comm) {
  return any_form(PMPI_Allreduce, PMPI_Iallreduce, PERSISTENT(PMPI_Allreduce), in, out, n, t, op, comm);
}
int MPI_Scan(In in, void* out, int n, Type t, MPI_Op op, MPI_Comm comm) {
  return any_form(PMPI_Scan, PMPI_Iscan, PERSISTENT(PMPI_Scan), in, out, n, t, op, comm);
}
int MPI_Exscan(In in, void* out, int n, Type t, MPI_Op op, MPI_Comm comm) {
  return any_form(PMPI_Exscan, PMPI_Iexscan, PERSISTENT(PMPI_Exscan), in, out, n, t, op, comm);
}
int MPI_Reduce_scatter_block(In in, void* out, int n, Type t, MPI_Op op, MPI_Comm comm) {
  return any_form(PMPI_Reduce_scatter_block, PMPI_Ireduce_scatter_block,
                  PERSISTENT(PMPI_Reduce_scatter_block), in, out, n, t, op, comm);
}
int MPI_Reduce_scatter(In in, void* out, List n, Type t, MPI_Op op, MPI_Comm comm) {
  return any_form(PMPI_Reduce_scatter, PMPI_Ireduce_scatter, PERSISTENT(PMPI_Reduce_scatter), in, out, n, t,
                  op, comm);
}
int MPI_Neighbor_allgather(In in, int n, Type t, void* out, int m, Type u, MPI_Comm comm) {
  return any_form(PMPI_Neighbor_allgather, PMPI_Ineighbor_allgather, PERSISTENT(PMPI_Neighbor_allgather), in,
                  n, t, out, m, u, comm);
}
int MPI_Neighbor_alltoall(In in, int n, Type t, void* out, int m, Type u, MPI_Comm comm) {
  return any_form(PMPI_Neighbor_alltoall, PMPI_Ineighbor_alltoall, PERSISTENT(PMPI_Neighbor_alltoall), in, n,
                  t, out, m, u, comm);
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
