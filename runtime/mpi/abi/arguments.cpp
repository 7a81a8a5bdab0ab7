#include "runtime/mpi/abi/arguments.hpp"

#include <array>

namespace berth::runtime::mpi::boundary {
namespace {

// A program gets the address of a predefined attribute's value, and may read it at any later time.
template <class Domain, int... values>
void* lasting_address(int value) {
  static std::array translated{Domain::to_program(values)...};
  return &*std::ranges::find(translated, Domain::to_program(value));
}

}  // namespace

AttributeResult::~AttributeResult() {
  switch (value_.kind) {
    case AttributeValue::absent: break;
    case AttributeValue::pointer: *variable_ = value_.address; break;
    case AttributeValue::rank:
      *variable_ = lasting_address<domain::Rank, MPI_PROC_NULL, MPI_ANY_SOURCE>(value_.constant);
      break;
    case AttributeValue::flavor:
      *variable_ = lasting_address<domain::Flavor, MPI_WIN_FLAVOR_CREATE, MPI_WIN_FLAVOR_ALLOCATE,
                                   MPI_WIN_FLAVOR_DYNAMIC, MPI_WIN_FLAVOR_SHARED>(value_.constant);
      break;
    case AttributeValue::memory_model:
      *variable_ = lasting_address<domain::MemoryModel, MPI_WIN_SEPARATE, MPI_WIN_UNIFIED>(value_.constant);
      break;
  }
}

}  // namespace berth::runtime::mpi::boundary
