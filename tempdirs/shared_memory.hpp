#pragma once

#include <sys/types.h>

#include <chrono>
#include <filesystem>
#include <functional>
#include <set>
#include <vector>

// The files that PSM, Open MPI and MPICH leave in /dev/shm when a rank is killed. Their names do not say
// whose they are, so only two kinds are removed: those seen in a job's processes, and those that no other job
// can have made. Neither is removed while any process has it open or mapped.
namespace berth {

// The clock that stamps files.
using FileTime = std::chrono::sys_time<std::chrono::nanoseconds>;
FileTime file_time_now();

class LeftoverShmFiles {
 public:
  // Notes the files that these processes have open or mapped. Call it before the processes are killed.
  void add_used_by(const std::vector<pid_t>& processes);
  // Notes the user's files that were made from `since` until just before `until()`. That function is called
  // only if there is a candidate.
  void add_made_between(uid_t user, FileTime since, const std::function<FileTime()>& until);

  // Removes the noted files that belong to the user, and that no process has open or mapped.
  void remove_unused(uid_t user) const;

  // Notes the files that this process's descendants use.
  void add_used_by_descendants();
  // Notes those files, kills and reaps the descendants, and then removes the files that are unused.
  void end_descendants();

 private:
  std::set<std::filesystem::path> files_;
};

}  // namespace berth
