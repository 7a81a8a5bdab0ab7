#pragma once

#include <sys/types.h>

#include <cstddef>

#include "runtime/mpi/core/info.hpp"

namespace berth::runtime::mpi::io {

// Those of the standard's hints that have an effect. As it says, others are ignored.
struct FileHints {
  bool collective_buffering = true;
  std::size_t cb_buffer_size = std::size_t{4} << 20;
  mode_t file_perm = 0666;

  FileHints updated_by(const Info& info) const;
  // Those that can still be changed.
  Info in_use() const;
};

}  // namespace berth::runtime::mpi::io
