#pragma once

#include <filesystem>
#include <string>

#include "queue/job.hpp"

namespace berth {

// What PBS_NODEFILE holds: a host's name for each slot or, under select=, for each rank.
std::string node_file_text(const Job& job);
// The text of PBS_GPUFILE, with a line such as "n1-gpu0" for each GPU. It is empty for a job without any.
std::string gpu_file_text(const Job& job);
std::filesystem::path gpu_file_beside(const std::filesystem::path& node_file);

// The command that runs the script, under the job's limits on each process. For an interactive job it may be
// only a shell.
std::vector<std::string> job_command(const Job& job, const JobSpec& spec,
                                     const std::filesystem::path& script);

// The submitted environment, with the variables that Torque adds when a job starts.
Environment job_environment(const Job& job, const JobSpec& spec, const std::filesystem::path& node_file);

// Stands for a value that a job gets only when it starts. It is a control character, which no job's name has.
inline constexpr char not_yet_known = '\1';
// The submitted environment, with that character as the value of each variable that the start adds.
Environment environment_before_start(const JobSpec& spec);

}  // namespace berth
