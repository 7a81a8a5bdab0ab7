#pragma once

#include <filesystem>
#include <string>

#include "queue/job.hpp"

namespace berth::slurm {

// The script that sbatch gets. Its first lines run `berth queue batch` and hold the job's data, and the
// user's script follows them.
std::string batch_script(const Job& job, JobSpec spec);

// Runs on the job's first node. It sets up Torque's variables and the node file, and then replaces this
// process with the user's script.
[[noreturn]] void run_batch_script(const std::filesystem::path& file);

// "12.slurm", "12[3].slurm"
std::string job_id(JobKey key, bool whole_array = false);

}  // namespace berth::slurm
