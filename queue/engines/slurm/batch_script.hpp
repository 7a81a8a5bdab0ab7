#pragma once

#include <filesystem>
#include <string>

#include "queue/job.hpp"

namespace berth::slurm {

// The script that sbatch gets; see wrapped_script.hpp.
std::string batch_script(const Job& job, JobSpec spec);

// Runs on the job's first node. It sets up Torque's variables and the node file, and then replaces this
// process with the user's script.
[[noreturn]] void run_batch_script(const std::filesystem::path& file);

// "12.slurm", "12[3].slurm"
std::string job_id(JobKey key, bool whole_array = false);

}  // namespace berth::slurm
