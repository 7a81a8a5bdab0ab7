#include "runtime/mpi/topologies/topology.hpp"

#include <algorithm>
#include <array>

#include "runtime/mpi/api.hpp"

namespace berth::runtime::mpi {

const Topology& topology_of(const Comm& comm) {
  return found(comm.topology.get(), MPI_ERR_TOPOLOGY, "the communicator has no topology");
}

int rank_among_first(long size, const Comm& comm) {
  if (size > checked_intra(comm).size())
    reject(MPI_ERR_ARG, "the topology's size", size, "more than the communicator's");
  return comm.rank < size ? comm.rank : MPI_UNDEFINED;
}

void copy_out(const std::vector<int>& values, int room, int* destination) {
  if (room < 0) reject(MPI_ERR_ARG, "an array's length", room, "which is negative");
  const std::span filled = checked_span(destination, std::min(room, static_cast<int>(values.size())), "");
  std::copy_n(values.begin(), filled.size(), filled.begin());
}

void api::topo_test(Comm& comm, int& kind) {
  constexpr std::array kinds = {MPI_CART, MPI_GRAPH, MPI_DIST_GRAPH};
  kind = comm.topology ? kinds[comm.topology->shape.index()] : MPI_UNDEFINED;
}

}  // namespace berth::runtime::mpi
