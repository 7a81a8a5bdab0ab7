#pragma once

#include <sys/types.h>

#include <cstddef>

#include "runtime/mpi/core/info.hpp"

namespace berth::runtime::mpi::io {

// The hints that have an effect. The standard says to ignore all others.
struct FileHints {
  bool collective_buffering = true;
  std::size_t cb_buffer_size = std::size_t{4} << 20;
  mode_t file_perm = 0666;

  FileHints updated_by(const Info& info) const;
  // Returns the hints that can still be changed, for MPI_File_get_info.
  Info in_use() const;
};

}  // namespace berth::runtime::mpi::io
