#pragma once

#include <filesystem>
#include <string>

#include "managers/site_file.hpp"
#include "queue/job.hpp"

// How a job that berth has read reaches Torque: one in PBS Pro's dialect, or one from msub or a JDL file.
//
//  1. submit_job translates its options, and select= too (select_as_nodes.hpp). Torque's own qsub gets these,
//     with a wrapper around the script (wrapped_script.hpp).
//  2. `berth sched` places it like any other job.
//  3. On its first node the wrapper calls run_batch_script, which adds what Torque does not know of: a node
//     file with a line for each rank, NCPUS, OMP_NUM_THREADS and PBS_ARRAY_INDEX.
namespace berth::torque {

// How a job's output reaches its files.
enum class OutputDelivery {
  // Torque copies it there when the job ends, if Torque can name the files as berth would.
  by_torque,
  // The job writes to them itself.
  direct
};

// Submits the job through Torque's own qsub, so that the site's submit filter runs. Returns the job's id.
std::string submit_job(const SiteFile& site, const JobSpec& spec,
                       OutputDelivery delivery = OutputDelivery::by_torque);

// Replaces this process, which Torque has started from the wrapper in `file`, with the user's script.
[[noreturn]] void run_batch_script(const std::filesystem::path& file);

}  // namespace berth::torque
