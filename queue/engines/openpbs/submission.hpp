#pragma once

#include <filesystem>
#include <string>

#include "managers/site_file.hpp"
#include "queue/job.hpp"

// Submits the jobs that OpenPBS's own qsub would not understand: those in Torque's dialect, and those of JDL.
// OpenPBS gets a wrapper in place of the script (queue/wrapped_script.hpp).
namespace berth::openpbs {

// Returns the job's id.
std::string submit_job(const SiteFile& site, const JobSpec& spec);

// `berth queue openpbs-batch`, which the wrapper runs.
[[noreturn]] void run_batch_script(const std::filesystem::path& file);

}  // namespace berth::openpbs
