#include "nodeagent/pinned_cores.hpp"

#include <fcntl.h>

#include <algorithm>

namespace berth {
namespace {

struct flock byte_of_core(CoreId core, short type) {
  return {.l_type = type, .l_whence = SEEK_SET, .l_start = core, .l_len = 1};
}

}  // namespace

PinnedCores::PinnedCores() : locks_(::open("/sys/devices/system/cpu/present", O_RDONLY | O_CLOEXEC)) {}

std::vector<CoreId> PinnedCores::unpinned(std::vector<CoreId> cores) const {
  std::erase_if(cores, [this](CoreId core) {
    // This asks what would be in the way of a write lock, and takes none.
    struct flock other = byte_of_core(core, F_WRLCK);
    return ::fcntl(locks_.get(), F_OFD_GETLK, &other) != 0 || other.l_type != F_UNLCK;
  });
  return cores;
}

bool PinnedCores::pin(const std::vector<CoreId>& cores) const {
  const auto lock_core = [this](CoreId core) {
    const struct flock range = byte_of_core(core, F_RDLCK);
    return ::fcntl(locks_.get(), F_OFD_SETLK, &range) == 0;
  };
  // Read locks do not exclude each other, so each queue looks for another's after it has taken its own.
  return std::ranges::all_of(cores, lock_core) && unpinned(cores) == cores;
}

}  // namespace berth
