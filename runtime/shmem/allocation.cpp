#include "runtime/shmem/allocation.hpp"

#include <bit>
#include <boost/interprocess/managed_external_buffer.hpp>
#include <unordered_map>

#include "runtime/shmem/collectives.hpp"
#include "runtime/shmem/team_table.hpp"

namespace berth::runtime::shmem {

struct Heap::Records {
  boost::interprocess::managed_external_buffer allocator;
  std::unordered_map<void*, std::size_t> sizes;
};

Heap::Heap(std::span<std::byte> memory)
    : records_(new Records{{boost::interprocess::create_only, memory.data(), memory.size()}, {}}) {}

Heap::~Heap() = default;

void* Heap::try_allocate(std::size_t size, std::size_t alignment) {
  // The allocator's own sums must not overflow.
  if (size > records_->allocator.get_size()) return nullptr;
  void* const block = records_->allocator.allocate_aligned(size, alignment, std::nothrow);
  if (block != nullptr) records_->sizes[block] = size;
  return block;
}

bool Heap::resize_in_place(void* block, std::size_t size) {
  namespace ipc = boost::interprocess;
  auto& allocator = records_->allocator;
  auto* bytes = static_cast<char*>(block);
  std::size_t received = size;
  if (const std::size_t old_size = size_of(block); size <= old_size) {
    allocator.allocation_command(ipc::shrink_in_place | ipc::nothrow_allocation, old_size, received, bytes);
  } else if (size > allocator.get_size() ||
             allocator.allocation_command(ipc::expand_fwd | ipc::nothrow_allocation, size, received, bytes) ==
                 nullptr) {
    return false;
  }
  records_->sizes[block] = size;
  return true;
}

std::size_t Heap::size_of(void* block) const {
  const auto found = records_->sizes.find(block);
  if (found == records_->sizes.end())
    fail("the pointer is not to a block of the symmetric heap, or that was freed");
  return found->second;
}

void Heap::deallocate(void* block) {
  records_->sizes.erase(block);
  records_->allocator.deallocate(block);
}

namespace {

void* allocate_or_report(std::size_t size, std::size_t alignment) {
  void* const block = self().heap->try_allocate(size, alignment);
  if (block == nullptr && self().number == 0) {
    report("the heap of " + std::to_string(self().settings.heap_size) + " bytes has no room for " +
           std::to_string(size) + ". SHMEM_SYMMETRIC_SIZE gives it more");
  }
  return block;
}

}  // namespace

void* allocate(std::size_t size, std::size_t alignment) {
  if (size == 0) return nullptr;
  if (!std::has_single_bit(alignment) || alignment > SymmetricMemory::max_alignment)
    fail("the alignment is " + std::to_string(alignment) + ", not a power of two up to 1 GiB");
  void* const block = allocate_or_report(size, std::max(alignment, block_alignment));
  barrier(world());
  return block;
}

void* allocate_zeroed(std::size_t count, std::size_t size) {
  if (count == 0 || size == 0) return nullptr;
  void* const block = allocate_or_report(bytes_in(count, size), block_alignment);
  if (block != nullptr) std::memset(block, 0, count * size);
  barrier(world());
  return block;
}

void* reallocate(void* block, std::size_t size) {
  if (block == nullptr) return allocate(size);
  if (size == 0) return release(block), nullptr;
  Heap& heap = *self().heap;
  barrier(world());
  void* const moved = heap.resize_in_place(block, size) ? block : allocate_or_report(size, block_alignment);
  if (moved != block && moved != nullptr) {
    std::memcpy(moved, block, heap.size_of(block));
    heap.deallocate(block);
  }
  barrier(world());
  return moved;
}

void release(void* block) {
  if (block == nullptr) return;
  self().heap->size_of(block);
  barrier(world());
  self().heap->deallocate(block);
}

}  // namespace berth::runtime::shmem
