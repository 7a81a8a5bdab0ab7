#pragma once

#include <string>

#include "managers/site_file.hpp"
#include "queue/job.hpp"

namespace berth::torque {

// Submits the job through Torque's own qsub, so that the site's submit filter runs. Returns the job's id.
std::string submit_job(const SiteFile& site, const JobSpec& spec);

}  // namespace berth::torque
