#pragma once

#include <sys/types.h>

#include <iosfwd>

#include "resources/memory_size.hpp"

// Reads a process's use of memory from /proc. Pages of mapped files do not count, since the kernel can drop
// them. All sizes are zero for a process that has ended.
namespace berth {

struct MemorySizes {
  Bytes address_space;
  // The resident size lies between these. They are equal from Linux 4.5, which tells files' pages from
  // others.
  Bytes least_resident;
  Bytes most_resident;
};

MemorySizes memory_sizes_of(pid_t pid);

// The proportional set size divides each page among the processes that map it. It is costly, because the
// kernel walks every page table. It is hidden for a process that is not dumpable, whose resident size then
// has to do.
Bytes proportional_memory_of(pid_t pid);
// The same, from the text of /proc/PID/smaps. That is the only source before Linux 5.3.
Bytes proportional_memory_in(std::istream& smaps);

}  // namespace berth
