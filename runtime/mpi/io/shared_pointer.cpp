#include "runtime/mpi/io/shared_pointer.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <string>

#include "runtime/mpi/collectives/collectives.hpp"
#include "runtime/mpi/collectives/share_memory.hpp"
#include "runtime/mpi/core/hierarchy.hpp"
#include "runtime/support/secret.hpp"

namespace berth::runtime::mpi::io {

SharedPointer::SharedPointer(Comm& comm, const std::filesystem::path& folder) {
  if (!spans_machines(comm)) {
    memory_ = share_memory(sizeof seen_, comm);
    return;
  }
  const std::uint64_t name = bcast_value(comm.rank == 0 ? random_value<std::uint64_t>() : 0, 0, comm);
  path_ = folder / (".berth-pointer-" + std::to_string(name));
}

MPI_Offset SharedPointer::advance(MPI_Offset distance) {
  const MPI_Offset count =
      memory_ ? std::atomic_ref(*reinterpret_cast<MPI_Offset*>(memory_->data())).fetch_add(distance)
              : count_in_file(distance);
  seen_ = count + distance;
  return origin_ + count;
}

MPI_Offset SharedPointer::collective_position(Comm& comm) const {
  return origin_ + std::ranges::max(allgather_values(seen_, comm));
}

void SharedPointer::remove_counter() {
  if (!file_) return;
  file_.reset();
  // Each rank that used it tries, and all but the first fail.
  ::unlink(path_.c_str());
}

MPI_Offset SharedPointer::count_in_file(MPI_Offset distance) {
  if (!file_) file_.emplace(path_, O_RDWR | O_CREAT | O_NOFOLLOW, 0600);
  const PosixFile::Lock lock(*file_, Direction::write, {0, sizeof seen_});
  MPI_Offset count = 0;
  file_->read(0, std::as_writable_bytes(std::span(&count, 1)));
  const MPI_Offset next = count + distance;
  file_->write(0, std::as_bytes(std::span(&next, 1)));
  return count;
}

}  // namespace berth::runtime::mpi::io
