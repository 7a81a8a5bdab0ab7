#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>

#include "runtime/mpi/core/comm.hpp"
#include "runtime/mpi/io/file_hints.hpp"
#include "runtime/mpi/io/posix_file.hpp"
#include "runtime/mpi/io/shared_pointer.hpp"
#include "runtime/mpi/io/view.hpp"

namespace berth::runtime::mpi {

struct File {
  Comm comm;
  // As the program gave it.
  std::string name;
  int mode = 0;
  MPI_Errhandler errhandler = MPI_ERRORS_RETURN;
  io::FileHints hints;
  std::unique_ptr<io::PosixFile> posix;
  // NFS keeps pages in each client's cache, and would lose writes of two clients to one page.
  bool always_locks = false;
  bool atomic = false;
  io::View view;
  // Both count etypes.
  MPI_Offset position = 0;
  std::unique_ptr<io::SharedPointer> shared;
  // The bytes that a split collective has moved, from its beginning until its end.
  std::optional<std::size_t> split;

  bool has(int flag) const { return (mode & flag) != 0; }
  void check_allows(io::Way way) const;
  void check_not_sequential() const;
};

// Null for MPI_FILE_NULL, or any other handle that names no open file.
File* find_file(MPI_File handle);

}  // namespace berth::runtime::mpi
