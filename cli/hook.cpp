// What the scripts that `berth setup` installs call.
#include <fmt/format.h>
#include <sys/stat.h>

#include <array>

#include "base/process.hpp"
#include "cli/common/commands.hpp"
#include "cli/openpbs_hook.hpp"
#include "managers/context_report.hpp"
#include "managers/grant_file.hpp"
#include "managers/job_grants.hpp"
#include "managers/slurm/hooks.hpp"
#include "pbs_mom_plugin/prologue.hpp"

namespace berth::cli {
namespace {

// EX_TEMPFAIL
constexpr int requeue_status = 75;

Usage hook_usage(std::size_t operands) {
  return {.synopsis =
              "berth hook prologue|epilogue JOB [USER], berth hook env|report, or berth hook openpbs EVENT",
          .summary = "The resource manager runs these, through the scripts that `berth setup` installs.",
          .example = "berth setup torque",
          .fewest_operands = operands,
          .most_operands = 2 * operands};
}

SiteFile cluster_site() {
  SiteFile site = site_of_hooks();
  if (!traits_of(site.manager).is_cluster)
    throw Error(fmt::format("{} names no resource manager.", system_site_file),
                "Run `berth setup` on this node.");
  return site;
}

// A job can set some of a hook's variables, such as TMPDIR. So root goes on with none that could be a job's.
SiteFile become_root_hook() {
  SiteFile site = cluster_site();
  Environment kept = {{"PATH", "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"}};
  if (const auto conf = variable("SLURM_CONF")) kept["SLURM_CONF"] = *conf;
  replace_environment(kept);
  use_ledger_of(site);
  ::umask(022);
  std::filesystem::create_directories(site.state);
  return site;
}

int hook_prologue(const Arguments& arguments) {
  const Arguments operands = parse(hook_usage(1), arguments).operands;
  const Environment given = current_environment();
  const SiteFile site = become_root_hook();
  if (site.manager == Manager::torque)
    return torque::run_prologue(site, operands.front(), operands.back(), given) ? 0 : requeue_status;
  slurm::run_prolog(site, operands.front(), given);
  return 0;
}

int hook_epilogue(const Arguments& arguments) {
  const Arguments operands = parse(hook_usage(1), arguments).operands;
  release_job(become_root_hook(), operands.front());
  return 0;
}

int hook_report(const Arguments& arguments) {
  parse(hook_usage(0), arguments);
  fmt::print("{}\n", to_string(report_contexts(become_root_hook())));
  return 0;
}

int hook_env(const Arguments& arguments) {
  parse(hook_usage(0), arguments);
  const SiteFile site = cluster_site();
  const bool on_slurm = site.manager == Manager::slurm;
  const std::string node = on_slurm ? variable("SLURMD_NODENAME").value_or(host_name()) : host_name();
  const EnvironmentChange change = task_environment(
      site, variable(traits_of(site.manager).job_variable).value_or(""), node, current_environment());
  if (!change.notice.empty()) report("berth", node + ": " + change.notice);
  fmt::print("{}", on_slurm ? slurm::task_prolog_lines(change) : change.shell_lines());
  return 0;
}

int hook_openpbs(const Arguments& arguments) {
  const std::string event = parse(hook_usage(1), arguments).operands.front();
  // Only this event runs as the job's user.
  answer_openpbs_event(event == "launch" ? cluster_site() : become_root_hook(), event);
  return 0;
}

// `berth hook task COMMAND...` is the first process of each TM task that berth starts. As with the job
// starter, the command runs whatever goes wrong here.
int hook_task(const Arguments& command) {
  if (command.empty()) throw Error("only mpirun and tmrsh can start this command.");
  reporting_faults("berth", [] {
    const SiteFile site = site_of_hooks();
    if (!traits_of(site.manager).is_pbs()) return;
    Environment environment = current_environment();
    const EnvironmentChange change =
        task_environment(site, variable("PBS_JOBID").value_or(""), host_name(), environment);
    const bool job_starter_has_said_it = environment.contains(grant_file_variable);
    if (!change.notice.empty() && !job_starter_has_said_it)
      report("berth", host_name() + ": " + change.notice);
    change.apply_to(environment);
    replace_environment(environment);
  });
  replace_process(command);
}

}  // namespace

int hook(const Arguments& arguments) {
  static constexpr std::array<Subcommand, 6> stages = {{{"prologue", hook_prologue},
                                                        {"epilogue", hook_epilogue},
                                                        {"env", hook_env},
                                                        {"report", hook_report},
                                                        {"openpbs", hook_openpbs},
                                                        {"task", hook_task}}};
  return dispatch(hook_usage(0), stages, arguments);
}

}  // namespace berth::cli
