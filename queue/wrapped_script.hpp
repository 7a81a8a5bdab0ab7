#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include "base/json.hpp"
#include "managers/site_file.hpp"
#include "queue/job.hpp"

// The clusters' managers start a job without the node file and the variables that berth's qsub promises. So
// they get a wrapper in place of the user's script:
//
//   #!/bin/sh
//   exec berth queue SUBCOMMAND "$0"
//   #berth THE JOB'S DATA, IN HEXADECIMAL SO THAT NO SHELL READS IT
//   the user's script
//
// On the job's first node, that subcommand reads the wrapper, learns the job's id and hosts from the manager,
// and then calls wrapped_job_environment and exec_job_script.
namespace berth {

struct WrappedScript {
  Json job_data;
  std::string script;
};

std::string wrapper_text(std::string_view subcommand, const WrappedScript& wrapped);
WrappedScript read_wrapper(const std::filesystem::path& file);

// The manager's side of a job that is starting.
struct ManagerStart {
  Manager manager = Manager::embedded;
  // The manager's own names for the job and for this node.
  std::string job;
  std::string node;
  // Whether only the manager may give a variable its value. qsub -V may have copied another job's.
  std::function<bool(std::string_view name)> owns_variable;
};

// Writes the job's node file, and returns the submitted environment with berth's variables, the manager's and
// this node's grant. `job` must have its id and hosts.
Environment wrapped_job_environment(const Job& job, const JobSpec& spec, const ManagerStart& start);

// Whether PBS_NODEFILE is one that wrapped_job_environment has written.
bool is_in_wrapped_job();

// Replaces this process with the user's script.
[[noreturn]] void exec_job_script(const Job& job, const JobSpec& spec, const Environment& environment);

}  // namespace berth
