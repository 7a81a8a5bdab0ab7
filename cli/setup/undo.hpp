#pragma once

#include <string>
#include <vector>

#include "cli/setup/changes.hpp"
#include "managers/site_file.hpp"

// Takes berth out of a manager without harm to any job.
//
// That needs at least two runs. The first takes berth out of the manager's config, but the daemons call
// berth's scripts until they are restarted, and the jobs that run meanwhile will get no epilogue of berth's.
// A later run removes the scripts, and cleans up after the jobs that have ended since.
namespace berth::cli {

struct Undo {
  Changes changes;
  // What the administrator must do before the next run, a sentence each. Empty if these changes are the last.
  std::vector<std::string> next_steps;
};

Undo plan_undo(const SiteFile& site);

}  // namespace berth::cli
