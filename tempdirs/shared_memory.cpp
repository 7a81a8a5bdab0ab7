#include "tempdirs/shared_memory.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <ctime>
#include <fstream>

#include "base/fd.hpp"
#include "base/process.hpp"
#include "base/process_tree.hpp"

namespace berth {
namespace {

constexpr const char* shared_memory = "/dev/shm";

bool is_mpi_segment(const std::filesystem::path& file) {
  constexpr std::array prefixes = {"psm_shm.",  "psm2_",   "sem.psm2_", "vader_segment.", "sm_segment.",
                                   "open_mpi.", "osc_sm.", "osc_rdma.", "mpich_sh"};
  return file.parent_path() == shared_memory && std::ranges::any_of(prefixes, [&](const char* prefix) {
           return file.filename().native().starts_with(prefix);
         });
}

FileTime file_time(timespec time) {
  return FileTime(std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec));
}

}  // namespace

FileTime file_time_now() {
  timespec now{};
  ::clock_gettime(CLOCK_REALTIME_COARSE, &now);
  return file_time(now);
}

void LeftoverShmFiles::add_used_by(const std::vector<pid_t>& processes) {
  for (const pid_t pid : processes) {
    std::ifstream maps(fmt::format("/proc/{}/maps", pid));
    for (std::string line; std::getline(maps, line);) {
      if (const auto path = line.find('/'); path != std::string::npos && is_mpi_segment(line.substr(path)))
        files_.insert(line.substr(path));
    }
    std::error_code ended;
    for (std::filesystem::directory_iterator entry(fmt::format("/proc/{}/fd", pid), ended), end; entry != end;
         entry.increment(ended)) {
      if (auto file = std::filesystem::read_symlink(entry->path(), ended); is_mpi_segment(file))
        files_.insert(std::move(file));
    }
  }
}

void LeftoverShmFiles::add_made_between(uid_t user, FileTime since, const std::function<FileTime()>& until) {
  std::error_code absent;
  for (const auto& entry : std::filesystem::directory_iterator(shared_memory, absent)) {
    struct stat status {};
    if (!is_mpi_segment(entry.path()) || ::lstat(entry.path().c_str(), &status) != 0 || status.st_uid != user)
      continue;
    if (const FileTime made = file_time(status.st_ctim); made >= since && made < until())
      files_.insert(entry.path());
  }
}

void LeftoverShmFiles::add_used_by_descendants() {
  if (has_children()) add_used_by(descendants());
}

void LeftoverShmFiles::end_descendants() {
  add_used_by_descendants();
  berth::end_descendants();
  remove_unused(::geteuid());
}

void LeftoverShmFiles::remove_unused(uid_t user) const {
  for (const std::filesystem::path& path : files_) {
    const Fd file(::open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
    struct stat status {};
    if (!file || ::fstat(file.get(), &status) != 0 || status.st_uid != user) continue;
    // The kernel gives a write lease only on a regular file that nobody else has open or mapped. If someone
    // opens it meanwhile, the kernel would send SIGIO, which kills. SIGURG is ignored by default.
    if (::fcntl(file.get(), F_SETSIG, SIGURG) == 0 && ::fcntl(file.get(), F_SETLEASE, F_WRLCK) == 0)
      ::unlink(path.c_str());
  }
}

}  // namespace berth
