#pragma once

#include <cstddef>
#include <memory>
#include <span>

// The symmetric heap. Every PE makes the same calls to its own allocator, and so gets the same offsets.
namespace berth::runtime::shmem {

class Heap {
 public:
  // This much is added for the allocator's own records, so that a block can be as large as the heap that was
  // asked for.
  static constexpr std::size_t overhead = 65536;

  explicit Heap(std::span<std::byte> memory);
  Heap(const Heap&) = delete;
  Heap& operator=(const Heap&) = delete;
  ~Heap();

  // Returns null if there is no room.
  void* try_allocate(std::size_t size, std::size_t alignment);
  bool resize_in_place(void* block, std::size_t size);
  void deallocate(void* block);
  // Ends the job if there is no such block.
  std::size_t size_of(void* block) const;

 private:
  struct Records;
  std::unique_ptr<Records> records_;
};

// Blocks start on cache lines, so that atomic operations on two of them do not slow each other.
inline constexpr std::size_t block_alignment = 64;

void* allocate(std::size_t size, std::size_t alignment = block_alignment);
void* allocate_zeroed(std::size_t count, std::size_t size);
void* reallocate(void* block, std::size_t size);
void release(void* block);

}  // namespace berth::runtime::shmem
