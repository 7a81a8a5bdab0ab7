#pragma once

#include <string>
#include <vector>

#include "base/environment.hpp"

// TM is PBS's task manager interface. Through it a job has pbs_mom start a process on any of its nodes, so
// that the mom accounts for the process and ends it with the job.
namespace berth::pbs {

// Whether this process is in a job of Torque or OpenPBS, and the library is at hand.
bool has_task_manager();

struct RemoteTask {
  std::string node;
  // The program's path must be absolute.
  std::vector<std::string> arguments;
  // These variables override the job's own.
  Environment environment;
};

// Starts the tasks, and waits until all have ended or one has failed. It returns 0, or the failed task's
// status as a shell would give it.
int run_tasks(const std::vector<RemoteTask>& tasks);

}  // namespace berth::pbs
