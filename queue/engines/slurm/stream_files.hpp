#pragma once

#include <string>

#include "queue/job.hpp"

// Slurm opens a job's output files before the job starts, by patterns in which only its number and index can
// vary. qsub's paths may hold any of the job's variables. So qsub gives Slurm the right name if it can, and
// otherwise a provisional one, which the job changes when it starts.
namespace berth::slurm {

// The value for sbatch's --output or --error. `stream` is 'o' or 'e'.
std::string file_pattern(char stream, const Job& job, const JobSpec& spec);

// In the batch step: moves the files that are open as standard output and error to their final paths.
void rename_stream_files(const Job& job, const JobSpec& spec, const Environment& environment);

}  // namespace berth::slurm
