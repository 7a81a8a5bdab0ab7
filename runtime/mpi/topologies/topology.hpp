#pragma once

#include <variant>
#include <vector>

#include "runtime/mpi/core/comm.hpp"

namespace berth::runtime::mpi {

// Ranks fill it in row-major order.
struct Grid {
  std::vector<int> sizes;
  std::vector<int> periodic;
};

// As MPI_Graph_create takes it.
struct Graph {
  std::vector<int> index;
  std::vector<int> edges;
};

// Each rank knows only its own edges.
struct DistributedGraph {
  bool weighted = false;
  std::vector<int> source_weights;
  std::vector<int> destination_weights;
};

struct Topology {
  std::variant<Grid, Graph, DistributedGraph> shape;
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

// This rank's in a topology of the first `size` ranks, or MPI_UNDEFINED. Ranks are never reordered.
int rank_among_first(long size, const Comm& comm);

// As much of `values` as there is room for.
void copy_out(const std::vector<int>& values, int room, int* destination);

}  // namespace berth::runtime::mpi
