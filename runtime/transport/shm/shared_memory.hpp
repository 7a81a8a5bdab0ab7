#pragma once

#include <cstddef>

#include "runtime/support/descriptor.hpp"

namespace berth::shm {

// Zeroed memory that other processes of the machine can map. It has no name in any file system, so it goes
// with its last process. A MemoryExchange passes it on.
class SharedMemory {
 public:
  explicit SharedMemory(std::size_t size);
  // Maps memory that exists already.
  SharedMemory(std::size_t size, Descriptor descriptor);
  SharedMemory(const SharedMemory&) = delete;
  SharedMemory& operator=(const SharedMemory&) = delete;
  ~SharedMemory();

  std::byte* data() const { return data_; }
  int descriptor() const { return descriptor_.get(); }
  // Shows a part at `place` too, instead of what was there. This needs the descriptor.
  void map_over(std::byte* place, std::size_t offset, std::size_t length) const;
  // A process may have more shared memories than it may have open files.
  void close_descriptor() { descriptor_ = Descriptor(); }

 private:
  std::size_t size_;
  Descriptor descriptor_;
  std::byte* data_ = nullptr;
};

}  // namespace berth::shm
