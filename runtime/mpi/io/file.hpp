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

// io/ is MPI-IO, on any POSIX file system. One MPI_File_write_all takes this path:
//  1. access.cpp checks the call, and converts the data if the file has another representation
//     (representation.hpp).
//  2. The rank's View (view.hpp) turns the position and the length into runs of bytes in the file.
//  3. If the ranks' runs are short and interleaved, they exchange data first (two_phase.hpp). Otherwise each
//     writes its own (independent.hpp).
//  4. PosixFile (posix_file.hpp) makes the system calls.
//
// These always hold:
//  - The library caches no data. Every call, even a nonblocking one, has moved its data when it returns.
//  - No rank writes a byte that the program did not ask it or another rank to write.
//  - If a step that the ranks take together fails on one, it fails on all (collectives/agreement.hpp).
namespace berth::runtime::mpi {

struct File {
  // The file has its own copy of the program's communicator.
  Comm comm;
  // The name is as the program gave it.
  std::string name;
  int mode = 0;
  MPI_Errhandler errhandler = MPI_ERRORS_RETURN;
  io::FileHints hints;
  std::unique_ptr<io::PosixFile> posix;
  // NFS keeps pages in each client's cache, and would lose writes of two clients to one page.
  bool always_locks = false;
  bool atomic = false;
  io::View view;
  // The individual and the shared file pointer. Both count etypes.
  MPI_Offset position = 0;
  std::unique_ptr<io::SharedPointer> shared;
  // The bytes that a split collective has moved, from its beginning until its end.
  std::optional<std::size_t> split;

  bool has(int flag) const { return (mode & flag) != 0; }
  void check_allows(io::Direction direction) const;
  void check_not_sequential() const;
};

// Returns null for MPI_FILE_NULL, or any other handle that names no open file.
File* find_file(MPI_File handle);

}  // namespace berth::runtime::mpi
