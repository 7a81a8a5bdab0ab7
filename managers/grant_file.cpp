#include "managers/grant_file.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "base/environment.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "nodeagent/agent.hpp"
#include "nodeagent/grant_environment.hpp"

namespace berth {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Claim, ranks, exclusive, needs_fabric, shares_contexts)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Gpu, number, uuid, is_amd)
NLOHMANN_JSON_SERIALIZE_ENUM(ManagerGpus, {{ManagerGpus::not_counted, "not_counted"},
                                           {ManagerGpus::none, "none"},
                                           {ManagerGpus::some, "some"}})

namespace {

std::filesystem::path grants_directory(const SiteFile& site) {
  return std::filesystem::path(site.state) / "grants";
}

// A copy that an earlier version of berth has written lacks the key.
ManagerGpus manager_gpus_in(const Json& copy) { return copy.value("manager_gpus", ManagerGpus::not_counted); }

Json copy_of(const Grant& grant, ManagerGpus gpus) {
  return {{"claim", grant.claim},
          {"cores", grant.cores},
          {"driver", std::string(grant.family != nullptr ? grant.family->driver : "")},
          {"contexts", grant.contexts},
          {"tempdir", grant.tempdir.native()},
          {"cpus", grant.cpus},
          {"manager_gpus", gpus}};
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

bool lists_managers_gpus(std::string_view name) {
  if (std::ranges::count(gpu_variables, name) == 0 || variable("BERTH_ENGINE") == "embedded") return false;
  if (read_manager_gpus(variable(grant_file_variable).value_or("")) != ManagerGpus::not_counted) return true;
  // The job may have no grant here, or have its GPUs only on other nodes.
  if (variable("BERTH_ENGINE") == "slurm") return variable("SLURM_JOB_GPUS") || variable("SLURM_STEP_GPUS");
  // Torque names a GPU file for every job.
  struct stat file {};
  return variable("BERTH_ENGINE") == "torque" &&
         ::stat(variable("PBS_GPUFILE").value_or("").c_str(), &file) == 0 && file.st_size > 0;
}

std::string grant_copy(const Grant& grant) {
  Json copy = copy_of(grant, ManagerGpus::not_counted);
  if (grant.gpus) copy["gpus"] = *grant.gpus;
  return encode(copy);
}

void publish_grant(const std::filesystem::path& file, const Grant& grant, Owner owner, ManagerGpus gpus) {
  std::filesystem::create_directories(file.parent_path());
  if (::chmod(file.parent_path().c_str(), 0711) != 0) throw_errno("open up " + file.parent_path().native());
  write_file(file, encode(copy_of(grant, gpus)), 0400);
  if (::chown(file.c_str(), owner.user, owner.group) != 0) throw_errno("hand over " + file.native());
}

std::optional<Grant> read_grant(const std::filesystem::path& file) {
  if (::access(file.c_str(), R_OK) != 0) return std::nullopt;
  const Json copy = decode(read_file(file));
  Grant grant{copy.at("claim").get<Claim>(),
              copy.at("cores").get<std::vector<CoreId>>(),
              family_of(copy.at("driver").get<std::string>()),
              copy.at("contexts").get<ContextsByUnit>(),
              copy.at("tempdir").get<std::string>(),
              copy.at("cpus").get<std::set<int>>(),
              manager_gpus_in(copy) == ManagerGpus::none ? std::optional(std::vector<Gpu>{}) : std::nullopt};
  if (copy.contains("gpus")) {
    grant.gpus = copy.at("gpus").get<std::vector<Gpu>>();
    grant.claim.gpus = std::ssize(*grant.gpus);
  }
  return grant;
}

ManagerGpus read_manager_gpus(const std::filesystem::path& file) {
  if (::access(file.c_str(), R_OK) != 0) return ManagerGpus::not_counted;
  return manager_gpus_in(decode(read_file(file)));
}

std::optional<Grant> own_grant(const std::string& job, const std::string& node) {
  if (const auto directory = variable(grant_directory_variable);
      directory && manager_of_job() == Manager::local)
    return read_grant(std::filesystem::path(*directory) / lower_case(node));
  if (const auto file = variable(grant_file_variable); file && variable("BERTH_ENGINE") != "embedded")
    return read_grant(*file);
  return job.empty() ? std::nullopt : Agent(berth_home(), node).grant_of(job);
}

}  // namespace berth
