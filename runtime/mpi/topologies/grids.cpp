#include <algorithm>
#include <cmath>

#include "runtime/mpi/api.hpp"
#include "runtime/mpi/communicators/constructors.hpp"
#include "runtime/mpi/topologies/topology.hpp"

namespace berth::runtime::mpi {
namespace {

std::vector<int> coordinates_in(const Cartesian& grid, int rank) {
  std::vector<int> coordinates(grid.sizes.size());
  for (std::size_t axis = coordinates.size(); axis-- > 0; rank /= grid.sizes[axis])
    coordinates[axis] = rank % grid.sizes[axis];
  return coordinates;
}

// Wraps the coordinate if the axis is periodic. The result is negative if it is off the grid.
int wrapped(const Cartesian& grid, std::size_t axis, long coordinate) {
  const long size = grid.sizes[axis];
  if (grid.periodic[axis] != 0) return static_cast<int>((coordinate % size + size) % size);
  return coordinate >= 0 && coordinate < size ? static_cast<int>(coordinate) : -1;
}

int shifted(const Cartesian& grid, int rank, std::size_t axis, long distance) {
  int stride = 1;
  for (std::size_t later = axis + 1; later < grid.sizes.size(); ++later) stride *= grid.sizes[later];
  const int from = rank / stride % grid.sizes[axis];
  const int to = wrapped(grid, axis, from + distance);
  return to < 0 ? MPI_PROC_NULL : rank + (to - from) * stride;
}

MPI_Comm with_grid(std::optional<Comm> comm, const Cartesian& grid, const Comm& parent) {
  if (!comm) return MPI_COMM_NULL;
  std::vector<int> neighbours;
  for (std::size_t axis = 0; axis < grid.sizes.size(); ++axis) {
    for (const int distance : {-1, 1}) neighbours.push_back(shifted(grid, comm->rank, axis, distance));
  }
  comm->topology = std::make_shared<Topology>(Topology{grid, neighbours, neighbours});
  return handle_for(std::move(comm), parent);
}

// Factors a number for MPI_Dims_create. It picks the factors whose largest and smallest are closest together,
// and among those, the ones that are largest.
class Factoring {
 public:
  Factoring(int number, std::size_t count) : count_(count) {
    for (int divisor = 1; divisor <= number / divisor; ++divisor) {
      if (number % divisor != 0) continue;
      divisors_.push_back(divisor);
      if (divisor != number / divisor) divisors_.push_back(number / divisor);
    }
    std::ranges::sort(divisors_);
    extend(number);
  }

  // The largest factor comes first.
  const std::vector<int>& best() const { return best_; }

 private:
  void extend(int rest) {
    const std::size_t missing = count_ - trial_.size();
    if (rest == 1) {
      std::vector<int> whole = trial_;
      whole.resize(count_, 1);
      if (best_.empty() || unevenness(whole) < unevenness(best_)) best_ = std::move(whole);
      return;
    }
    if (missing == 0) return;
    // The next factor is at least this, and the last at most.
    const double mean = std::pow(rest, 1.0 / static_cast<double>(missing));
    for (const int factor : divisors_) {
      if (!trial_.empty() && factor > trial_.back()) break;
      const int largest = trial_.empty() ? factor : trial_.front();
      if (!best_.empty() && largest - std::floor(mean + 1e-6) > unevenness(best_).first) break;
      if (rest % factor != 0 || factor == 1 || factor < mean - 1e-6) continue;
      trial_.push_back(factor);
      extend(rest / factor);
      trial_.pop_back();
    }
  }

  static std::pair<int, int> unevenness(const std::vector<int>& factors) {
    return {factors.front() - factors.back(), -factors.back()};
  }

  std::size_t count_;
  std::vector<int> divisors_;
  std::vector<int> trial_;
  std::vector<int> best_;
};

}  // namespace

void api::dims_create(int nodes, int dimensions, int* sizes) {
  if (nodes < 1) reject(MPI_ERR_ARG, "the number of nodes", nodes, "which is not positive");
  if (dimensions < 0) reject(MPI_ERR_DIMS, "the number of dimensions", dimensions, "which is negative");
  std::vector<int*> open;
  for (int& size : checked_span(sizes, dimensions, "ndims")) {
    if (size < 0 || (size > 0 && nodes % size != 0))
      reject(MPI_ERR_DIMS, "a dimension", size, "which does not divide the number of nodes");
    if (size == 0) open.push_back(&size);
    nodes /= std::max(size, 1);
  }
  if (open.empty() && nodes != 1) fail(MPI_ERR_DIMS, "the dimensions do not make up the number of nodes");
  const Factoring factoring(nodes, open.size());
  for (std::size_t index = 0; index < open.size(); ++index) *open[index] = factoring.best()[index];
}

void api::cart_map(Comm& comm, std::span<const int> sizes, const int* /*periodic*/, int& rank) {
  long points = 1;
  for (const int size : sizes) {
    if (size < 1) reject(MPI_ERR_DIMS, "a dimension", size, "which is not positive");
    points = std::min(points * size, 1L << 31);
  }
  rank = rank_among_first(points, comm);
}

void api::cart_create(Comm& comm, std::span<const int> sizes, const int* periodic, bool /*reorder*/,
                      MPI_Comm& made) {
  int rank = 0;
  cart_map(comm, sizes, periodic, rank);
  Cartesian grid{{sizes.begin(), sizes.end()}, {}};
  for (const int flag : checked_span(periodic, static_cast<int>(sizes.size()), "ndims"))
    grid.periodic.push_back(flag != 0 ? 1 : 0);
  made = with_grid(split(comm, rank == MPI_UNDEFINED ? rank : 0, 0), grid, comm);
}

void api::cart_sub(Comm& comm, const int* kept, MPI_Comm& made) {
  const auto& grid = shape_of<Cartesian>(comm);
  checked_span(kept, static_cast<int>(grid.sizes.size()), "ndims");
  const std::vector<int> coordinates = coordinates_in(grid, comm.rank);
  Cartesian part;
  int color = 0;
  for (std::size_t axis = 0; axis < coordinates.size(); ++axis) {
    if (kept[axis] != 0) {
      part.sizes.push_back(grid.sizes[axis]);
      part.periodic.push_back(grid.periodic[axis]);
    } else {
      color = color * grid.sizes[axis] + coordinates[axis];
    }
  }
  made = with_grid(split(comm, color, 0), part, comm);
}

void api::cartdim_get(Comm& comm, int& dimensions) {
  dimensions = static_cast<int>(shape_of<Cartesian>(comm).sizes.size());
}

void api::cart_get(Comm& comm, int room, int* sizes, int* periodic, int* coordinates) {
  const auto& grid = shape_of<Cartesian>(comm);
  copy_out(grid.sizes, room, sizes);
  copy_out(grid.periodic, room, periodic);
  copy_out(coordinates_in(grid, comm.rank), room, coordinates);
}

void api::cart_coords(Comm& comm, int rank, int room, int* coordinates) {
  copy_out(coordinates_in(shape_of<Cartesian>(comm), checked_rank(rank, comm)), room, coordinates);
}

void api::cart_rank(Comm& comm, const int* coordinates, int& rank) {
  const auto& grid = shape_of<Cartesian>(comm);
  checked_span(coordinates, static_cast<int>(grid.sizes.size()), "ndims");
  rank = 0;
  for (std::size_t axis = 0; axis < grid.sizes.size(); ++axis) {
    const int coordinate = wrapped(grid, axis, coordinates[axis]);
    if (coordinate < 0)
      reject(MPI_ERR_ARG, "a coordinate", coordinates[axis], "off a grid that does not wrap");
    rank = rank * grid.sizes[axis] + coordinate;
  }
}

void api::cart_shift(Comm& comm, int axis, int distance, int& source, int& destination) {
  const auto& grid = shape_of<Cartesian>(comm);
  if (axis < 0 || axis >= std::ssize(grid.sizes))
    reject(MPI_ERR_DIMS, "the direction", axis, "and the grid has no such dimension");
  source = shifted(grid, comm.rank, static_cast<std::size_t>(axis), -long{distance});
  destination = shifted(grid, comm.rank, static_cast<std::size_t>(axis), distance);
}

}  // namespace berth::runtime::mpi
