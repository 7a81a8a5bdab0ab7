#include "runtime/transport/shm/shared_memory.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <utility>

#include "base/compat/memory_file.hpp"

namespace berth::runtime::shm {
namespace {

Descriptor zeroed_file(std::size_t size) {
  Descriptor file(compat::open_memory_file("berth"));
  if (!file || ::ftruncate(file.get(), static_cast<off_t>(size)) != 0)
    throw_system_error("make shared memory");
  return file;
}

}  // namespace

SharedMemory::SharedMemory(std::size_t size) : SharedMemory(size, zeroed_file(size)) {}

SharedMemory::SharedMemory(std::size_t size, Descriptor descriptor)
    : size_(size), descriptor_(std::move(descriptor)) {
  void* const memory = ::mmap(nullptr, size_, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor_.get(), 0);
  if (memory == MAP_FAILED) throw_system_error("map shared memory");
  data_ = static_cast<std::byte*>(memory);
}

SharedMemory::SharedMemory(SharedMemory&& other) noexcept
    : size_(other.size_),
      descriptor_(std::move(other.descriptor_)),
      data_(std::exchange(other.data_, nullptr)) {}

SharedMemory::~SharedMemory() {
  if (data_ != nullptr) ::munmap(data_, size_);
}

void SharedMemory::map_over(std::byte* place, std::size_t offset, std::size_t length) const {
  if (::mmap(place, length, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, descriptor_.get(),
             static_cast<off_t>(offset)) == MAP_FAILED)
    throw_system_error("map shared memory");
}

}  // namespace berth::runtime::shm
