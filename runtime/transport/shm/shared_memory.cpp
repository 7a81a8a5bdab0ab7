#include "runtime/transport/shm/shared_memory.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <stdexcept>
#include <system_error>
#include <utility>

namespace berth::shm {
namespace {

[[noreturn]] void cannot(const std::string& action, int error = errno) {
  throw std::system_error(error, std::generic_category(), "cannot " + action);
}

// The same for all processes that can reach each other through /proc, and for no others.
std::string process_space() {
  std::string boot;
  std::ifstream("/proc/sys/kernel/random/boot_id") >> boot;
  struct stat pids {};
  ::stat("/proc/self/ns/pid", &pids);
  return boot + "," + std::to_string(pids.st_ino) + ",";
}

}  // namespace

SharedMemory::SharedMemory(std::size_t size)
    : size_(size), descriptor_(::memfd_create("berth", MFD_CLOEXEC)) {
  if (descriptor_ < 0 || ::ftruncate(descriptor_, static_cast<off_t>(size)) != 0) {
    const int error = errno;
    close_descriptor();
    cannot("make shared memory", error);
  }
  map();
}

SharedMemory::SharedMemory(std::size_t size, const std::string& address, bool keep_descriptor) : size_(size) {
  const std::string space = process_space();
  if (!address.starts_with(space))
    throw std::runtime_error(
        "the launcher says that ranks share a node, but they cannot see each other in /proc");
  const std::string path = address.substr(space.size());
  descriptor_ = ::open(path.c_str(), O_RDWR | O_CLOEXEC);
  if (descriptor_ < 0) cannot("open the node's shared memory, " + path);
  map();
  if (!keep_descriptor) close_descriptor();
}

SharedMemory::~SharedMemory() {
  ::munmap(data_, size_);
  close_descriptor();
}

std::string SharedMemory::address() const {
  return process_space() + "/proc/" + std::to_string(::getpid()) + "/fd/" + std::to_string(descriptor_);
}

void SharedMemory::map_over(std::byte* place, std::size_t offset, std::size_t length) const {
  if (::mmap(place, length, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, descriptor_,
             static_cast<off_t>(offset)) == MAP_FAILED)
    cannot("map shared memory");
}

void SharedMemory::close_descriptor() {
  if (descriptor_ >= 0) ::close(std::exchange(descriptor_, -1));
}

void SharedMemory::map() {
  void* const memory = ::mmap(nullptr, size_, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor_, 0);
  if (memory == MAP_FAILED) {
    const int error = errno;
    close_descriptor();
    cannot("map shared memory", error);
  }
  data_ = static_cast<std::byte*>(memory);
}

}  // namespace berth::shm
