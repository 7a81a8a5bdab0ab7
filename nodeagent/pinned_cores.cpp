#include "nodeagent/pinned_cores.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include "base/compat/file_lock.hpp"

namespace berth {
namespace {

// A core's byte is its number. No machine has so many cores.
constexpr off_t first_gpu_byte = off_t{1} << 20;
constexpr off_t first_rank_byte = off_t{2} << 20;

struct flock one_byte(off_t byte, short type) {
  return {.l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
}

// This asks what would be in the way of a write lock, and takes none. Before Linux 3.15 a lock cannot
// pass from the queue's server to the job, so there every byte counts as locked, and no job is pinned.
bool is_locked_by_another(const Fd& file, off_t byte) {
  struct flock other = one_byte(byte, F_WRLCK);
  return ::fcntl(file.get(), compat::ofd_get_lock, &other) != 0 || other.l_type != F_UNLCK;
}

bool take_read_lock(const Fd& file, off_t byte) {
  const struct flock range = one_byte(byte, F_RDLCK);
  return ::fcntl(file.get(), compat::ofd_set_lock, &range) == 0;
}

// Any user can hold the lock, so the wait for it is limited.
void wait_for_turn(const Fd& file) {
  using namespace std::chrono_literals;
  const auto deadline = std::chrono::steady_clock::now() + 1s;
  while (::flock(file.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK &&
         std::chrono::steady_clock::now() < deadline)
    std::this_thread::sleep_for(200us);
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

void PinnedCores::reserve_for_ranks(const std::set<int>& cpus,
                                    const std::function<std::set<int>(const std::set<int>&)>& choose) const {
  wait_for_turn(locks_);
  std::set<int> taken = cpus;
  std::erase_if(taken, [this](int cpu) { return !is_locked_by_another(locks_, first_rank_byte + cpu); });
  for (const int cpu : choose(taken)) take_read_lock(locks_, first_rank_byte + cpu);
  ::flock(locks_.get(), LOCK_UN);
}

}  // namespace berth
