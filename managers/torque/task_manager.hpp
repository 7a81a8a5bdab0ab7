#pragma once

#include <string>
#include <vector>

#include "base/environment.hpp"
#include "managers/site_file.hpp"

// TM, by which a job has its moms start processes.
namespace berth::torque {

// Whether this process is in a Torque job, and the library is at hand.
bool has_task_manager(const SiteFile& site);

struct RemoteTask {
  std::string node;
  // The program's path must be absolute.
  std::vector<std::string> arguments;
  // Over the job's own.
  Environment environment;
};

// Waits until all have ended or one has failed, and gives its status as a shell would.
int run_tasks(const SiteFile& site, const std::vector<RemoteTask>& tasks);

}  // namespace berth::torque
