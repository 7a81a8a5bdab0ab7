#pragma once

#include <filesystem>
#include <string>

#include "queue/job.hpp"

namespace berth::slurm {

// What sbatch gets: lines that run `berth queue batch` and tell it of the job, then the user's script.
std::string batch_script(const Job& job, JobSpec spec);

// On the job's first node: gives it Torque's variables and its node file, and becomes its script.
[[noreturn]] void run_batch_script(const std::filesystem::path& file);

// "12.slurm", "12[3].slurm"
std::string job_id(JobKey key, bool whole_array = false);

}  // namespace berth::slurm
