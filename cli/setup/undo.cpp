#include "cli/setup/undo.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <filesystem>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/setup/installation.hpp"
#include "managers/grant_file.hpp"
#include "managers/job_grants.hpp"
#include "managers/pbs/status.hpp"
#include "managers/slurm/client.hpp"

namespace berth::cli {
namespace {

using JobIds = std::set<std::string>;

// A job's list of generic resources without the contexts, as scontrol takes it.
std::string without_contexts(std::string_view list) {
  std::vector<std::string_view> others = split(list, ',');
  std::erase_if(others, [](std::string_view gres) { return slurm::contexts_in_gres(gres) > Contexts{}; });
  return fmt::to_string(fmt::join(others, ","));
}

// A waiting job that asks for contexts could never start once Slurm no longer knows them. Gives the jobs that
// are not waiting.
JobIds plan_slurm_jobs(Undo& undo, const SiteFile& site) {
  JobIds running;
  const slurm::Client slurm(site);
  for (const slurm::Row& job :
       slurm.table({"squeue", "--all"}, std::array{"JobID", "State", "tres-per-node"})) {
    const std::string id = job.at("JobID");
    const std::string gres = job.at("tres-per-node");
    if (job.at("State") != "PENDING") {
      running.insert(id);
    } else if (slurm::contexts_in_gres(gres) > Contexts{}) {
      undo.changes.run("take the contexts out of the request of job " + id, [slurm, id, gres] {
        // The job may have started meanwhile.
        reporting_faults("berth", [&] {
          slurm.run({"scontrol", "update", "JobId=" + id, "TresPerNode=" + without_contexts(gres)});
        });
      });
    }
  }
  return running;
}

void plan_jobs(Undo& undo, const SiteFile& site) {
  // This list comes first, so that a job that starts meanwhile is not taken for one that has ended.
  const std::vector<std::string> granted = granted_jobs(site);
  const JobIds running = site.manager == Manager::slurm ? plan_slurm_jobs(undo, site)
                         : granted.empty()              ? JobIds{}
                                                        : pbs::jobs_of_mom(site);
  std::vector<std::string> still_running;
  for (const std::string& job : granted) {
    if (running.contains(job)) {
      still_running.push_back(job);
    } else {
      undo.changes.run(fmt::format("remove the scratch directory of job {}, which has ended", job),
                       [site, job] { release_job(site, job); });
    }
  }
  if (!still_running.empty())
    undo.next_steps.push_back(
        fmt::format("Wait for the jobs that berth has admitted here: {}.", listed(still_running)));
}

}  // namespace

Undo plan_undo(const SiteFile& site) {
  Undo undo;
  const ManagerSetup& setup = setup_of(site.manager);
  setup.plan_undo(undo.changes, site);
  if (!traits_of(site.manager).is_cluster) return undo;
  plan_units_undo(undo.changes);
  const bool is_first_run = !undo.changes.empty() || std::filesystem::exists(system_site_file);
  if (is_first_run) {
    undo.next_steps.emplace_back(setup.after_undo);
  } else {
    for (const auto& script : setup.scripts(site)) undo.changes.remove(script);
  }

  try {
    plan_jobs(undo, site);
  } catch (const Error& fault) {
    // A site must be able to take berth out while its manager is down.
    undo.next_steps.push_back(
        fmt::format("See that Slurm answers, because jobs that ask for contexts cannot start until berth has "
                    "changed them: {}",
                    first_line(fault.what())));
  }

  if (std::filesystem::exists(system_site_file)) {
    undo.changes.move(system_site_file, undone_site_file);
  } else if (undo.next_steps.empty()) {
    undo.changes.remove(undone_site_file);
  }
  return undo;
}

}  // namespace berth::cli
