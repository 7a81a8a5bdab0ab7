#pragma once

#include <sys/types.h>

#include <cstddef>
#include <vector>

#include "runtime/transport/shm/segment.hpp"

namespace berth::runtime::shm {

// Names a file that a process has open, for the other processes of its machine.
struct OpenFile {
  std::int64_t descriptor = -1;
  dev_t device = 0;
  ino_t inode = 0;
};
OpenFile name_open_file(int descriptor);

// Copies data directly between the private memory of two processes, by Linux's cross-memory attach (CMA).
// Containers and ptrace rules may forbid that. So each call may return false, and the caller then sends the
// data through a ring.
class DirectCopy {
 public:
  // `ancestor` is the process that the segment's members descend from, or zero if it is unknown.
  DirectCopy(const Segment& segment, ProcessId self, pid_t ancestor);

  // Returns false if a copy is known to fail.
  bool may_reach(ProcessId peer) const;
  bool read(ProcessId peer, std::byte* theirs, std::byte* ours, std::size_t length);
  bool write(ProcessId peer, std::byte* theirs, std::byte* ours, std::size_t length);
  // Opens a peer's file through /proc, which the same kind of rules may forbid.
  Descriptor open(ProcessId peer, const OpenFile& file) const;

 private:
  template <class Call>
  bool copy(Call call, ProcessId peer, std::byte* theirs, std::byte* ours, std::size_t length);

  const Segment& segment_;
  ino_t pid_namespace_;
  std::vector<bool> reachable_;
};

}  // namespace berth::runtime::shm
