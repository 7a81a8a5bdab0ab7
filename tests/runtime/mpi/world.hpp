#pragma once

#include <mpi.h>

#include <numeric>
#include <vector>

// Short names for MPI test programs, with or without doctest.
namespace berth::test {

// In an ABI whose handles are pointers, this is no constant expression.
inline const MPI_Comm world = MPI_COMM_WORLD;  // NOLINT(misc-misplaced-const)
using Ints = std::vector<int>;
using Requests = std::vector<MPI_Request>;
using Types = std::vector<MPI_Datatype>;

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

template <class Value = int>
std::vector<Value> filled(int count, Value value = -1) {
  return std::vector<Value>(static_cast<std::size_t>(count), value);
}

inline Ints counting(int count, int first = 0) {
  Ints values = filled(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

}  // namespace berth::test
