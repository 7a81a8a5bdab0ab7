#pragma once

#include <mpi.h>

#include <numeric>
#include <vector>

// Short names for MPI test programs, with or without doctest.
namespace berth::test {

inline constexpr MPI_Comm world = MPI_COMM_WORLD;
using Ints = std::vector<int>;

inline int rank(MPI_Comm comm = world) {
  int result = -1;
  MPI_Comm_rank(comm, &result);
  return result;
}

inline int size(MPI_Comm comm = world) {
  int result = -1;
  MPI_Comm_size(comm, &result);
  return result;
}

inline int right() { return (rank() + 1) % size(); }
inline int left() { return (rank() + size() - 1) % size(); }

inline Ints filled(int count, int value = -1) {
  Ints all(static_cast<std::size_t>(count), value);
  return all;
}

inline Ints counting(int count, int first = 0) {
  Ints values = filled(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

}  // namespace berth::test
