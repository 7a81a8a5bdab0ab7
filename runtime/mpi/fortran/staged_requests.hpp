#pragma once

#include <mpi.h>

#include <cstddef>
#include <vector>

#include "runtime/mpi/fortran/array_layout.hpp"

// A nonblocking call may work on a contiguous copy of an array section. The copy then belongs to the request,
// and is kept in step with the section whichever language starts, completes or frees the request.
namespace berth::runtime::fortran {

struct StagedSection {
  ArrayLayout layout;
  bool is_written;
  std::vector<std::byte> copy;
  // This is the copy as it was when a nonblocking call started. The program may meanwhile change the parts of
  // the section that the call does not use, so only what differs from this is copied back.
  std::vector<std::byte> original;
};

void attach_staged(MPI_Request request, std::vector<StagedSection> sections, bool is_persistent);

}  // namespace berth::runtime::fortran
