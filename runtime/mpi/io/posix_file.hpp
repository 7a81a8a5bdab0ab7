#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "runtime/mpi/common/types.hpp"

namespace berth::runtime::mpi::io {

enum class Direction : std::uint8_t { read, write };

// Bytes of a file, from `begin` up to `end`.
struct FileRange {
  MPI_Offset begin = 0;
  MPI_Offset end = 0;

  std::size_t size() const { return static_cast<std::size_t>(end - begin); }
};

// An open file. Each error is thrown as a Failure that names the file.
class PosixFile {
 public:
  PosixFile(std::string path, int flags, mode_t permissions);
  PosixFile(const PosixFile&) = delete;
  PosixFile& operator=(const PosixFile&) = delete;
  ~PosixFile();

  const std::string& path() const { return path_; }
  bool is_on_nfs() const;
  MPI_Offset size() const;

  // Returns less than was asked for only at the end of the file.
  std::size_t read(MPI_Offset offset, std::span<std::byte> bytes) const;
  void write(MPI_Offset offset, std::span<const std::byte> bytes) const;
  void resize(MPI_Offset size) const;
  void allocate(MPI_Offset size) const;
  void flush() const;
  // Some file systems report a failed write only here.
  void close();
  // The file is closed even if the flush fails.
  void flush_and_close();

  // A byte-range lock, which readers share. The constructor waits for it. NFS drops its cache of the file
  // when a lock is taken, and writes changes back when it is released.
  class Lock {
   public:
    Lock(const PosixFile& file, Direction direction, FileRange range);
    Lock(const Lock&) = delete;
    Lock& operator=(const Lock&) = delete;
    ~Lock();

   private:
    int set(short type) const;

    int descriptor_;
    FileRange range_;
  };

 private:
  std::string path_;
  int descriptor_;
};

enum class IfAbsent : std::uint8_t { fail, pass };
void remove_file(const std::string& path, IfAbsent if_absent);

}  // namespace berth::runtime::mpi::io
