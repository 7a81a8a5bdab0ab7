#include <algorithm>

#include "tests/runtime/mpi/support.hpp"

namespace berth::test {
namespace {

Ints dimensions_for(int nodes, Ints sizes) {
  MPI_Dims_create(nodes, static_cast<int>(sizes.size()), sizes.data());
  return sizes;
}

Ints from_neighbours(MPI_Comm comm, int count) {
  Ints got = filled(count);
  const int own = rank(comm);
  MPI_Neighbor_allgather(&own, 1, MPI_INT, got.data(), 1, MPI_INT, comm);
  return got;
}

}  // namespace

TEST_CASE("berth: dimensions are as even as they can be") {
  CHECK(dimensions_for(6, {0, 0}) == Ints{3, 2});
  CHECK(dimensions_for(6, {0, 3, 0}) == Ints{2, 3, 1});
  CHECK(dimensions_for(72, {0, 0}) == Ints{9, 8});
  CHECK(dimensions_for(5040, {0, 0, 0}) == Ints{21, 16, 15});
  CHECK(dimensions_for(1, {0, 0}) == Ints{1, 1});
  CHECK(dimensions_for(2'147'483'647, {0, 0}) == Ints{2'147'483'647, 1});
  CHECK(dimensions_for(729'000, {0, 0, 0}) == Ints{90, 90, 90});
}

TEST_CASE_FIXTURE(Isolated, "a grid wraps where it is periodic, and its rows are grids") {
  const Ints sizes = dimensions_for(size(), {0, 0});
  MPI_Comm grid = MPI_COMM_NULL;
  MPI_Cart_create(world, 2, sizes.data(), Ints{1, 0}.data(), 0, &grid);
  Ints place = filled(2);
  MPI_Cart_coords(grid, rank(), 2, place.data());
  CHECK(place == Ints{rank() / sizes[1], rank() % sizes[1]});
  int wrapped = -1;
  MPI_Cart_rank(grid, Ints{place[0] - sizes[0], place[1]}.data(), &wrapped);
  CHECK(wrapped == rank());
  CHECK(from_neighbours(grid, 4) == Ints{(rank() + size() - sizes[1]) % size(), (rank() + sizes[1]) % size(),
                                         place[1] > 0 ? rank() - 1 : -1,
                                         place[1] + 1 < sizes[1] ? rank() + 1 : -1});
  MPI_Comm row = MPI_COMM_NULL;
  MPI_Cart_sub(grid, Ints{0, 1}.data(), &row);
  int source = 0;
  int destination = 0;
  MPI_Cart_shift(row, 0, sizes[1], &source, &destination);
  CHECK(Ints{size(row), rank(row), source, destination} ==
        Ints{sizes[1], place[1], MPI_PROC_NULL, MPI_PROC_NULL});
  MPI_Comm_free(&row);
  MPI_Comm_free(&grid);
}

TEST_CASE_FIXTURE(Isolated, "berth: what goes down a ring of any size comes from above") {
  MPI_Comm ring = MPI_COMM_NULL;
  MPI_Cart_create(world, 1, Ints{size()}.data(), Ints{1}.data(), 0, &ring);
  Ints got = filled(2);
  MPI_Neighbor_alltoall(Ints{100 + rank(), 200 + rank()}.data(), 1, MPI_INT, got.data(), 1, MPI_INT, ring);
  CHECK(got == Ints{200 + left(), 100 + right()});
  MPI_Comm_free(&ring);
}

TEST_CASE_FIXTURE(Isolated, "a graph, whole or told by one rank, gives each rank its edges") {
  Ints next = counting(size(), 1);
  next.back() = 0;
  MPI_Comm graph = MPI_COMM_NULL;
  MPI_Graph_create(world, size(), counting(size(), 1).data(), next.data(), 0, &graph);
  int neighbour = -1;
  MPI_Graph_neighbors(graph, rank(), 1, &neighbour);
  CHECK(neighbour == right());
  MPI_Comm_free(&graph);

  MPI_Dist_graph_create(world, rank() == 0 ? size() : 0, counting(size()).data(), filled(size(), 1).data(),
                        next.data(), counting(size(), 50).data(), MPI_INFO_NULL, 0, &graph);
  Ints ends = filled(4);
  MPI_Dist_graph_neighbors(graph, 1, ends.data(), &ends[1], 1, &ends[2], &ends[3]);
  CHECK(ends == Ints{left(), 50 + left(), right(), 50 + rank()});
  MPI_Comm copy = MPI_COMM_NULL;
  MPI_Comm_dup(graph, &copy);
  MPI_Comm_free(&graph);
  CHECK(from_neighbours(copy, 1) == Ints{left()});
  MPI_Comm_free(&copy);
}

}  // namespace berth::test
