#include "managers/grant_file.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/json.hpp"
#include "base/text.hpp"
#include "nodeagent/agent.hpp"

namespace berth {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Claim, ranks, exclusive, needs_fabric, shares_contexts)

namespace {

std::filesystem::path grants_directory(const SiteFile& site) {
  return std::filesystem::path(site.state) / "grants";
}

std::optional<Grant> read_grant(const std::filesystem::path& file) {
  if (::access(file.c_str(), R_OK) != 0) return std::nullopt;
  const Json copy = decode(read_file(file));
  return Grant{copy.at("claim").get<Claim>(),
               copy.at("cores").get<std::vector<CoreId>>(),
               family_of(copy.at("driver").get<std::string>()),
               copy.at("contexts").get<ContextsByUnit>(),
               copy.at("tempdir").get<std::string>(),
               copy.at("cpus").get<std::set<int>>()};
}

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

// Hydra would copy the first node's values over the others'. A launcher that goes through the manager hands
// on the whole environment anyway, so Hydra need not.
void keep_launchers_local(EnvironmentChange& change, const SiteFile& site, const Environment& current) {
  const std::string remote_shell = install_prefix() / "lib/tmrsh";
  if (!current.contains("HYDRA_ENV") && !current.contains("HYDRA_LAUNCHER") &&
      !current.contains("HYDRA_BOOTSTRAP")) {
    change.set["HYDRA_ENV"] = "none";
    if (site.manager == Manager::torque)
      change.set.insert({{"HYDRA_LAUNCHER", "rsh"}, {"HYDRA_LAUNCHER_EXEC", remote_shell}});
  }
  if (site.manager == Manager::torque) start_open_mpi_with(remote_shell, change, current);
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

}  // namespace

std::filesystem::path grant_file(const SiteFile& site, const std::string& job) {
  if (job.empty() || job.starts_with('.') || job.find('/') != std::string::npos)
    throw Error(fmt::format("{} is not a job's id.", quote(job)));
  return grants_directory(site) / job;
}

std::vector<std::string> granted_jobs(const SiteFile& site) {
  std::vector<std::string> jobs;
  std::error_code none_yet;
  for (const auto& entry : std::filesystem::directory_iterator(grants_directory(site), none_yet)) {
    if (entry.path().extension() != ".new") jobs.push_back(entry.path().filename());
  }
  return jobs;
}

void publish_grant(const std::filesystem::path& file, const Grant& grant, Owner owner) {
  std::filesystem::create_directories(file.parent_path());
  if (::chmod(file.parent_path().c_str(), 0711) != 0) throw_errno("open up " + file.parent_path().native());
  write_file(file,
             encode({{"claim", grant.claim},
                     {"cores", grant.cores},
                     {"driver", std::string(grant.family != nullptr ? grant.family->driver : "")},
                     {"contexts", grant.contexts},
                     {"tempdir", grant.tempdir.native()},
                     {"cpus", grant.cpus}}),
             0400);
  if (::chown(file.c_str(), owner.user, owner.group) != 0) throw_errno("hand over " + file.native());
}

std::optional<Grant> own_grant(const std::string& job, const std::string& node) {
  if (const auto file = variable(grant_file_variable); file && variable("BERTH_ENGINE") != "embedded")
    return read_grant(*file);
  return job.empty() ? std::nullopt : Agent(berth_home(), node).grant_of(job);
}

EnvironmentChange task_environment(const SiteFile& site, const std::string& job, const std::string& node,
                                   const Environment& current) {
  const std::filesystem::path file = grant_file(site, job);
  auto grant = read_grant(file);
  std::string notice;
  try {
    if (grant) grant = usable_part(*grant, current);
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
  keep_launchers_local(change, site, current);
  return change;
}

}  // namespace berth
