#pragma once

#include <cstddef>

#include "runtime/support/descriptor.hpp"

namespace berth::runtime::shm {

// Zeroed memory that other processes of the machine can map. It has no name in any file system, so the kernel
// frees it when its last process ends. A MemoryExchange passes it to other processes.
class SharedMemory {
 public:
  explicit SharedMemory(std::size_t size);
  // Maps memory that exists already.
  SharedMemory(std::size_t size, Descriptor descriptor);
  SharedMemory(SharedMemory&& other) noexcept;
  SharedMemory(const SharedMemory&) = delete;
  SharedMemory& operator=(const SharedMemory&) = delete;
  ~SharedMemory();

  std::byte* data() const { return data_; }
  std::size_t size() const { return size_; }
  int descriptor() const { return descriptor_.get(); }
  // Maps a part of it a second time, at `place`, instead of what was there. The descriptor must be open.
  void map_over(std::byte* place, std::size_t offset, std::size_t length) const;
  // The mapping stays. Closing lets a program have more shared windows than it may have open files.
  void close_descriptor() { descriptor_ = Descriptor(); }

 private:
  std::size_t size_;
  Descriptor descriptor_;
  std::byte* data_ = nullptr;
};

}  // namespace berth::runtime::shm
