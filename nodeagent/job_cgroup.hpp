#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <set>
#include <vector>

#include "base/fd.hpp"
#include "base/process_tree.hpp"
#include "resources/memory_size.hpp"

// The cgroups (version 2) that root makes for other users' jobs. A job cannot leave its cgroup, or change its
// limits. For a user's own jobs, see cgroup.hpp.
namespace berth {

struct CgroupLimits {
  // If this is empty, the job may run on any CPU.
  std::set<int> cpus;
  std::optional<Bytes> memory;
  // The character devices that the job cannot open: the GPUs of other jobs.
  std::vector<dev_t> closed_devices;
};

// One job's cgroup. It keeps the control files open, so it goes on working after this process has given up
// root.
class JobCgroup {
 public:
  JobCgroup(std::filesystem::path path, const CgroupLimits& limits);

  // The descriptor for Command::cgroup.
  int entrance() const { return processes_.get(); }
  // Unlike after SIGSTOP, the job's user cannot make a frozen job go on.
  void set_frozen(bool frozen) const;
  // This also reaches a process that has changed its user. It does nothing before Linux 5.14.
  void kill_all() const;
  bool was_killed_at_limit() const;

 private:
  std::filesystem::path path_;
  Fd processes_;
  Fd freezer_;
  Fd killer_;
};

// The cgroup below which the jobs' cgroups are made. Each is named for its shepherd, the process that runs
// the job from outside.
class JobCgroups {
 public:
  // Turns the controllers on, and removes the empty cgroups whose shepherds have gone.
  explicit JobCgroups(std::filesystem::path parent);

  JobCgroup make(const ProcessIdentity& shepherd, const CgroupLimits& limits) const;
  // Kills whatever is left in the cgroup, and removes it. One that is gone already is no fault.
  void remove(const ProcessIdentity& shepherd) const;

 private:
  std::filesystem::path path_of(const ProcessIdentity& shepherd) const;

  std::filesystem::path parent_;
};

}  // namespace berth
