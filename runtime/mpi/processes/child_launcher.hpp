#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

namespace berth::runtime::mpi {

// An mpirun that runs as a child of this process.
class ChildLauncher {
 public:
  // The child gets this process's environment with the `variable`, which reads NAME=VALUE. It may use the
  // CPUs of the process `cpus_like`, since this one may be bound to a single core.
  ChildLauncher(std::vector<std::string> arguments, std::string variable, pid_t cpus_like);

  // Returns nothing while it runs.
  std::optional<int> exit_status() { return reap(false); }
  int wait() { return *reap(true); }
  void terminate();

 private:
  std::optional<int> reap(bool blocks);

  pid_t pid_ = 0;
  std::optional<int> status_;
};

}  // namespace berth::runtime::mpi
