#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "managers/site_file.hpp"
#include "nodeagent/grant_environment.hpp"
#include "tempdirs/tempdir.hpp"

// On a cluster the ledger is root's. So each job gets a copy of its own grant, at one path on all of its
// nodes. Root writes and removes that file, and never reads it.
namespace berth {

inline constexpr const char* grant_file_variable = "BERTH_GRANT_FILE";
// A job of the shared queue has its copies in this directory, each under its node's name.
inline constexpr const char* grant_directory_variable = "BERTH_GRANT_DIRECTORY";
// Set if the job keeps the site's own TMPDIR on this node, in place of the grant's.
inline constexpr const char* kept_tmpdir_variable = "BERTH_SITE_TMPDIR";

// These variables describe the node that a process runs on, so none may be copied to another node.
inline constexpr std::array local_variables = {
    "HOSTNAME",    grant_file_variable, kept_tmpdir_variable, "PBS_NODENUM",  "PBS_VNODENUM",
    "PBS_TASKNUM", "PBS_MOMPORT",       "SLURMD_NODENAME",    "SLURM_NODEID", "SLURM_CPUS_ON_NODE"};

// What Torque or Slurm has given a job of one node's GPUs.
enum class ManagerGpus { not_counted, none, some };

// Whether this is a variable by which Torque, Slurm or berth's hook lists this job's GPUs on this node. Each
// node then has its own value, so a launcher must not send this one to the others.
bool lists_managers_gpus(std::string_view name);

std::filesystem::path grant_file(const SiteFile& site, const std::string& job);
// The jobs that have such a file on this node.
std::vector<std::string> granted_jobs(const SiteFile& site);
// The bytes of a copy for a job of the shared queue. It lists the GPUs too, since berth has chosen them.
std::string grant_copy(const Grant& grant);
void publish_grant(const std::filesystem::path& file, const Grant& grant, Owner owner, ManagerGpus gpus);
// Gives nothing if the file is absent, or if this process may not read it.
std::optional<Grant> read_grant(const std::filesystem::path& file);
// Gives `not_counted` in those cases.
ManagerGpus read_manager_gpus(const std::filesystem::path& file);

// The grant of the job that this process is in, from its copy or else from this user's ledger for the node.
// `job` is empty outside a job.
std::optional<Grant> own_grant(const std::string& job, const std::string& node);

// The variables for a task, which is a process that the manager starts for the job on this node. They hold
// its grant and TMPDIR, and settings for other MPIs' launchers. It is defined in task_environment.cpp.
EnvironmentChange task_environment(const SiteFile& site, const std::string& job, const std::string& node,
                                   const Environment& current);

}  // namespace berth
