#include "nodeagent/pinned_cores.hpp"

#include <fcntl.h>

#include <algorithm>

namespace berth {
namespace {

// A core's byte is its number. No machine has so many cores.
constexpr off_t first_gpu_byte = off_t{1} << 20;

struct flock one_byte(off_t byte, short type) {
  return {.l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
}

// This asks what would be in the way of a write lock, and takes none. Where the machine cannot tell, every
// byte counts as locked.
bool is_locked_by_another(const Fd& file, off_t byte) {
  struct flock other = one_byte(byte, F_WRLCK);
  return ::fcntl(file.get(), F_OFD_GETLK, &other) != 0 || other.l_type != F_UNLCK;
}

bool take_read_lock(const Fd& file, off_t byte) {
  const struct flock range = one_byte(byte, F_RDLCK);
  return ::fcntl(file.get(), F_OFD_SETLK, &range) == 0;
}

}  // namespace

PinnedCores::PinnedCores() : locks_(::open("/sys/devices/system/cpu/present", O_RDONLY | O_CLOEXEC)) {}

std::vector<CoreId> PinnedCores::unpinned(std::vector<CoreId> cores) const {
  std::erase_if(cores, [this](CoreId core) { return is_locked_by_another(locks_, core); });
  return cores;
}

bool PinnedCores::pin(const std::vector<CoreId>& cores) const {
  // Read locks do not exclude each other, so each queue looks for another's after it has taken its own.
  return std::ranges::all_of(cores, [this](CoreId core) { return take_read_lock(locks_, core); }) &&
         unpinned(cores) == cores;
}

void PinnedCores::mark_used(std::vector<Gpu>& gpus) const {
  for (Gpu& gpu : gpus) gpu.is_in_use = is_locked_by_another(locks_, first_gpu_byte + gpu.number);
}

bool PinnedCores::take(const std::vector<Gpu>& gpus) const {
  for (const Gpu& gpu : gpus) take_read_lock(locks_, first_gpu_byte + gpu.number);
  return std::ranges::all_of(gpus, [this](const Gpu& gpu) {
    return gpu.is_in_use || !is_locked_by_another(locks_, first_gpu_byte + gpu.number);
  });
}

}  // namespace berth
