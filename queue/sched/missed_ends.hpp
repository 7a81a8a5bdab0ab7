#pragma once

#include <vector>

#include "managers/site_file.hpp"
#include "queue/engines/torque/snapshot.hpp"

namespace berth::torque {

// Of the jobs that were running when the scheduler last looked, returns those that have ended since, with
// their ends. It takes an end from the server, or else from its accounting log. If neither has it, the job is
// taken to have used its whole walltime.
std::vector<Job> missed_ends(std::vector<Job> were_running, const Snapshot& snapshot, const SiteFile& site,
                             Time now);

}  // namespace berth::torque
