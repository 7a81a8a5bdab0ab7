#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "runtime/mpi/core/comm.hpp"
#include "runtime/mpi/io/posix_file.hpp"
#include "runtime/transport/shm/shared_memory.hpp"

namespace berth::runtime::mpi::io {

// MPI's shared file pointer. Its value is an origin plus a counter. Only collective calls move the origin, so
// each rank keeps its own copy. The counter is how far independent calls have moved the pointer. It is in
// shared memory, or across machines in a hidden file, which is made when it is first needed.
class SharedPointer {
 public:
  // This is collective.
  SharedPointer(Comm& comm, const std::filesystem::path& folder);
  SharedPointer(const SharedPointer&) = delete;
  SharedPointer& operator=(const SharedPointer&) = delete;
  ~SharedPointer() { remove_counter(); }

  // Moves the pointer atomically, and returns where it was.
  MPI_Offset advance(MPI_Offset distance);
  // This is collective, and returns where the pointer is once all ranks have made the call. They may then all
  // shift() it by the same distance.
  MPI_Offset collective_position(Comm& comm) const;
  void shift(MPI_Offset distance) { origin_ += distance; }
  // Call this when no rank will use the pointer again.
  void remove_counter();

 private:
  MPI_Offset count_in_file(MPI_Offset distance);

  MPI_Offset origin_ = 0;
  // The counter never falls, so in a collective call it is the most that any rank has seen.
  MPI_Offset seen_ = 0;
  std::unique_ptr<shm::SharedMemory> memory_;
  std::filesystem::path path_;
  std::optional<PosixFile> file_;
};

}  // namespace berth::runtime::mpi::io
