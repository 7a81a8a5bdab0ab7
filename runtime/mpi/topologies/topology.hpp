#pragma once

#include <variant>
#include <vector>

#include "runtime/mpi/core/comm.hpp"

namespace berth::runtime::mpi {

// A Cartesian topology. The ranks fill it in row-major order.
struct Cartesian {
  std::vector<int> sizes;
  std::vector<int> periodic;
};

// A graph topology, in the form that MPI_Graph_create takes.
struct Graph {
  std::vector<int> index;
  std::vector<int> edges;
};

// In a distributed graph, each rank knows only its own edges.
struct DistributedGraph {
  bool weighted = false;
  std::vector<int> source_weights;
  std::vector<int> destination_weights;
};

struct Topology {
  std::variant<Cartesian, Graph, DistributedGraph> shape;
  // This rank's neighbours. At the edge of a grid they may be MPI_PROC_NULL.
  std::vector<int> sources;
  std::vector<int> destinations;
};

const Topology& topology_of(const Comm& comm);

template <class Shape>
const Shape& shape_of(const Comm& comm) {
  const Shape* const shape = std::get_if<Shape>(&topology_of(comm).shape);
  if (shape == nullptr) fail(MPI_ERR_TOPOLOGY, "the communicator has another kind of topology");
  return *shape;
}

// A topology of `size` ranks has the first ones of the communicator, and never reorders them. Returns this
// process's rank in it, or MPI_UNDEFINED.
int rank_among_first(long size, const Comm& comm);

// Copies as much of `values` as there is room for.
void copy_out(const std::vector<int>& values, int room, int* destination);

}  // namespace berth::runtime::mpi
