#pragma once

#include <cstddef>
#include <string>

namespace berth::shm {

// Zeroed memory that other processes of the machine can map. It has no name in any file system, so it goes
// with its last process.
class SharedMemory {
 public:
  explicit SharedMemory(std::size_t size);
  // `address` is that of memory whose maker still has its descriptor.
  SharedMemory(std::size_t size, const std::string& address, bool keep_descriptor = false);
  SharedMemory(const SharedMemory&) = delete;
  SharedMemory& operator=(const SharedMemory&) = delete;
  ~SharedMemory();

  std::byte* data() const { return data_; }
  // Only for its maker.
  std::string address() const;
  // Shows a part at `place` too, instead of what was there. This needs the descriptor.
  void map_over(std::byte* place, std::size_t offset, std::size_t length) const;
  // Once all have mapped it. A process may have more of these than descriptors.
  void close_descriptor();

 private:
  void map();

  std::size_t size_;
  int descriptor_ = -1;
  std::byte* data_ = nullptr;
};

}  // namespace berth::shm
