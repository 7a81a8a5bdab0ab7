#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "runtime/mpi/core/comm.hpp"
#include "runtime/mpi/io/posix_file.hpp"
#include "runtime/transport/shm/shared_memory.hpp"

namespace berth::runtime::mpi::io {

// The position that a file's ranks share. It is an origin, which only collective calls move and each rank
// keeps, plus a counter of how far ranks have moved it alone. The counter is in shared memory, or across
// machines in a hidden file, which is made when it is first needed.
class SharedPointer {
 public:
  // Collective.
  SharedPointer(Comm& comm, const std::filesystem::path& folder);
  SharedPointer(const SharedPointer&) = delete;
  SharedPointer& operator=(const SharedPointer&) = delete;
  ~SharedPointer() { remove_counter(); }

  // Returns where it was.
  MPI_Offset advance(MPI_Offset distance);
  // Collective: where it is once all ranks have come here. They may then all move it by the same distance.
  MPI_Offset settle(Comm& comm) const;
  void shift(MPI_Offset distance) { origin_ += distance; }
  // Once no rank will use it again.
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
