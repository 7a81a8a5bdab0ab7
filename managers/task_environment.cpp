// The environment of a job's process on a cluster: its grant, its TMPDIR, and settings for other MPIs.
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <optional>
#include <string>
#include <utility>

#include "base/environment.hpp"
#include "base/error.hpp"
#include "managers/grant_file.hpp"
#include "nodeagent/grant_environment.hpp"

namespace berth {
namespace {

// Open MPI's daemon must stay in its TM task, or pbs_mom neither accounts for the ranks nor ends them with
// the job. A tmrsh then stays for each node, and Open MPI allows only 128 of those by default.
void start_open_mpi_with(const std::string& remote_shell, EnvironmentChange& change,
                         const Environment& current) {
  if (current.contains("OMPI_MCA_plm_rsh_agent") || current.contains("PRTE_MCA_plm_ssh_agent")) return;
  // Version 5 has other names for the same settings.
  for (const auto& [launcher, daemon] :
       {std::pair<std::string, std::string>("OMPI_MCA_plm_rsh", "OMPI_MCA_orte"),
        {"PRTE_MCA_plm_ssh", "PRTE_MCA_prte"}}) {
    change.set.insert({{launcher + "_agent", remote_shell},
                       {launcher + "_no_tree_spawn", "1"},
                       {launcher + "_num_concurrent", "100000"},
                       {daemon + "_leave_session_attached", "1"}});
  }
}

// Each rank must get its own node's grant. Hydra, MPICH's launcher, would copy the first node's variables
// over the others'. It is told not to, which loses nothing, since the manager hands on the environment
// anyway. On a PBS, Hydra and Open MPI are also told to reach other nodes through tmrsh, and so through TM.
void configure_other_launchers(EnvironmentChange& change, const SiteFile& site, const Environment& current) {
  const std::string remote_shell = install_prefix() / "lib/tmrsh";
  if (!current.contains("HYDRA_ENV") && !current.contains("HYDRA_LAUNCHER") &&
      !current.contains("HYDRA_BOOTSTRAP")) {
    change.set["HYDRA_ENV"] = "none";
    if (traits_of(site.manager).is_pbs())
      change.set.insert({{"HYDRA_LAUNCHER", "rsh"}, {"HYDRA_LAUNCHER_EXEC", remote_shell}});
  }
  if (traits_of(site.manager).is_pbs()) start_open_mpi_with(remote_shell, change, current);
}

// The TMPDIR that the process has without berth, such as from pbs_mom's $tmpdir or Slurm's TaskProlog. It
// stays unless the site file names a scratch space.
std::optional<std::string> tmpdir_to_keep(const SiteFile& site, const Environment& current) {
  namespace fs = std::filesystem;
  auto given = variable(current, "TMPDIR");
  if (!site.scratch.empty() || !given || !given->starts_with('/')) return std::nullopt;
  const fs::path directory = (fs::path(*given) / "").lexically_normal().parent_path();
  // Slurm itself fills in /tmp, and a directory of berth's belongs to another node or job.
  if (directory == "/tmp" || directory.filename().native().starts_with("berth.")) return std::nullopt;
  const auto is_writable = [](const fs::path& path) { return ::access(path.c_str(), W_OK | X_OK) == 0; };
  if (is_writable(directory)) return given;
  // Slurm makes the directory after the TaskProlog.
  const bool will_be_made =
      site.manager == Manager::slurm && errno == ENOENT && is_writable(directory.parent_path());
  return will_be_made ? given : std::nullopt;
}

// A job that has none of the node's GPUs must see none, whatever qsub -V has copied. For one that has some,
// the lists are the manager's.
void hide_other_jobs_gpus(EnvironmentChange& change, Manager manager, ManagerGpus gpus,
                          const Environment& current) {
  if (gpus == ManagerGpus::not_counted) return;
  const auto is_empty = [&](const char* name) { return current.contains(name) && current.at(name).empty(); };
  // Torque's prologue may know only that the job has GPUs on some node. The mom's list says if they are here.
  const bool has_none = gpus == ManagerGpus::none || (manager == Manager::torque && is_empty(cuda_variable));
  for (const char* const name : gpu_variables) {
    if (has_none) {
      change.set[name] = "";
    } else if (is_empty(name)) {
      // The manager does not set this one, and it has come from a job or a node without GPUs.
      change.unset.emplace(name);
    }
  }
}

}  // namespace

EnvironmentChange task_environment(const SiteFile& site, const std::string& job, const std::string& node,
                                   const Environment& current) {
  const std::filesystem::path file = grant_file(site, job);
  auto grant = read_grant(file);
  std::string notice;
  try {
    if (grant) grant = usable_grant(*grant, current);
  } catch (const Error& shortage) {
    notice = shortage.what();
  }
  EnvironmentChange change = grant ? grant_environment(*grant, current) : grantless_environment(current);
  if (!notice.empty()) change.notice = notice;
  change.set.insert({{grant_file_variable, file},
                     {"BERTH_NODE", node},
                     {"BERTH_ENGINE", std::string(to_string(site.manager))}});
  if (const auto kept = tmpdir_to_keep(site, current)) {
    change.set["TMPDIR"] = change.set[kept_tmpdir_variable] = *kept;
  } else if (current.contains(kept_tmpdir_variable)) {
    change.unset.emplace(kept_tmpdir_variable);
  }
  hide_other_jobs_gpus(change, site.manager, read_manager_gpus(file), current);
  configure_other_launchers(change, site, current);
  return change;
}

}  // namespace berth
