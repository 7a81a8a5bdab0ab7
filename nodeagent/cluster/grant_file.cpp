#include "nodeagent/cluster/grant_file.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/json.hpp"
#include "base/text.hpp"
#include "nodeagent/agent.hpp"

namespace berth {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Claim, ranks, exclusive, needs_fabric, shares_contexts)

namespace {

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
  if (site.manager == Manager::torque && !current.contains("OMPI_MCA_plm_rsh_agent"))
    change.set.insert({{"OMPI_MCA_plm_rsh_agent", remote_shell}, {"OMPI_MCA_plm_rsh_no_tree_spawn", "1"}});
}

}  // namespace

std::filesystem::path grant_file(const SiteFile& site, const std::string& job) {
  if (job.empty() || job.starts_with('.') || job.find('/') != std::string::npos)
    throw Error(fmt::format("{} is not a job's id.", quote(job)));
  return std::filesystem::path(site.state) / "grants" / job;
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
  keep_launchers_local(change, site, current);
  return change;
}

}  // namespace berth
