#include "nodeagent/job_cgroup.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "base/error.hpp"
#include "base/text.hpp"
#include "nodeagent/cgroup_files.hpp"
#include "nodeagent/device_filter.hpp"

namespace berth {

// A controller that the kernel or systemd has not provided has no files. The job is then held only by its
// affinity and by the sampling of its memory, and `berth doctor` says so.
JobCgroup::JobCgroup(std::filesystem::path path, const CgroupLimits& limits) : path_(std::move(path)) {
  if (::mkdir(path_.c_str(), 0755) != 0) throw_errno("make the cgroup " + path_.native());
  if (!limits.cpus.empty() &&
      !write_control(path_ / "cpuset.cpus", fmt::to_string(fmt::join(limits.cpus, ","))) && errno != ENOENT)
    throw_errno("hold the job to its cores");
  if (limits.memory && !limit_memory(path_, limits.memory->count) && errno != ENOENT)
    throw_errno("hold the job to its memory");
  if (!limits.closed_devices.empty()) close_devices(path_, limits.closed_devices);
  processes_ = open_file(path_ / "cgroup.procs", O_WRONLY);
  freezer_ = Fd(::open((path_ / "cgroup.freeze").c_str(), O_WRONLY | O_CLOEXEC));
  killer_ = Fd(::open((path_ / "cgroup.kill").c_str(), O_WRONLY | O_CLOEXEC));
}

void JobCgroup::set_frozen(bool frozen) const {
  if (freezer_) write_all(freezer_.get(), frozen ? "1" : "0", "cgroup.freeze");
}

void JobCgroup::kill_all() const {
  if (killer_) write_all(killer_.get(), "1", "cgroup.kill");
}

bool JobCgroup::was_killed_at_limit() const { return was_killed_at_memory_limit(path_); }

JobCgroups::JobCgroups(std::filesystem::path parent) : parent_(std::move(parent)) {
  move_processes_to_child(parent_, "idle");
  for (const char* const controller : {"+cpuset", "+memory"})
    write_control(parent_ / "cgroup.subtree_control", controller);
  for (const auto& entry : std::filesystem::directory_iterator(parent_)) {
    const std::string name = entry.path().filename();
    const auto parts = split(name, '.');
    if (parts.size() != 3 || parts[0] != "job") continue;
    const auto pid = static_cast<pid_t>(parse_integer(parts[1]).value_or(0));
    if (path_of(identify(pid)) != entry.path()) ::rmdir(entry.path().c_str());
  }
}

std::filesystem::path JobCgroups::path_of(const ProcessIdentity& shepherd) const {
  return parent_ / fmt::format("job.{}.{}", shepherd.pid, shepherd.start_tick);
}

JobCgroup JobCgroups::make(const ProcessIdentity& shepherd, const CgroupLimits& limits) const {
  return {path_of(shepherd), limits};
}

void JobCgroups::remove(const ProcessIdentity& shepherd) const {
  if (shepherd.boot != this_boot()) return;
  const std::filesystem::path path = path_of(shepherd);
  // A process that is stuck in the kernel must not keep the job's files from being removed.
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
  while (::rmdir(path.c_str()) != 0 && errno != ENOENT) {
    if (std::chrono::steady_clock::now() > deadline) throw_errno("remove the cgroup " + path.native());
    if (!write_control(path / "cgroup.kill", "1")) {
      // Frozen processes can neither fork nor end, so these ids stay theirs until they are killed.
      write_control(path / "cgroup.freeze", "1");
      for (const std::string& word : words_in_file(path / "cgroup.procs")) {
        if (const auto pid = parse_integer(word); pid > 0) ::kill(static_cast<pid_t>(*pid), SIGKILL);
      }
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

}  // namespace berth
