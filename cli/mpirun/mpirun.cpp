#include <fmt/format.h>

#include <cstdlib>

#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/mpirun/lsf_type.hpp"
#include "launch/foreign.hpp"
#include "launch/singleton_guard.hpp"
#include "launch/supervisor.hpp"

namespace berth::cli {
namespace {

// One MPI must serve all the programs. A program for berth's library also runs on MPICH.
MpiChoice choose_for_programs(const Settings& settings) {
  std::optional<MpiChoice> all;
  for (const CommandPart& part : settings.parts) {
    const MpiChoice one = choose_by_linkage(part.program);
    if (all && !all->indifferent && !one.indifferent && (all->type == "openmpi") != (one.type == "openmpi"))
      throw Error(fmt::format("the programs need different MPIs: {}, but {}.", all->reason, one.reason));
    if (!all || (!one.indifferent && all->type == own_mpi)) all = one;
  }
  return *all;
}

void explain(const MpiChoice& choice, const Arguments& command, const Plan& plan) {
  fmt::print("mpi: {}, because {}\n", choice.type, choice.reason);
  Arguments shown;
  for (const std::string& word : command) shown.push_back(shell_word(word));
  if (!shown.empty()) fmt::print("launcher: {}\n", fmt::join(shown, " "));
  for (const NodePlan& node : plan.nodes) {
    std::vector<int> ranks;
    for (const launch::Task& task : node.tasks) ranks.push_back(task.rank);
    fmt::print("{}: {}, {}\n", node.name, ranks_text(ranks),
               node.remote ? "on another machine" : "on this machine");
  }
}

enum class Chooser { linkage, hosts };

int run_job(const Arguments& arguments, Chooser chooser) {
  const Settings settings = read_settings(arguments);
  const Surroundings surroundings = read_surroundings();
  const Plan plan = make_plan(settings, surroundings);
  const MpiChoice choice = !settings.mpi_type.empty()  ? MpiChoice{settings.mpi_type, "-mpi says so"}
                           : chooser == Chooser::hosts ? choose_by_hosts(plan, surroundings)
                                                       : choose_for_programs(settings);
  if (chooser == Chooser::hosts) ::setenv("LSF_PJL_TYPE", choice.type.c_str(), 1);
  const bool lacks_pmix = choice.type == own_mpi || choice.type == "mpich";
  lacks_pmix&& plan.node_of.size() > 1 ? forbid_singletons() : allow_singletons();
  const Arguments command =
      choice.type == own_mpi ? Arguments{} : foreign_command(choice.type, plan, settings);
  if (settings.explain) {
    explain(choice, command, plan);
    return 0;
  }
  if (command.empty()) return supervise(plan, settings);
  if (chooser == Chooser::linkage && settings.mpi_type.empty())
    report("mpirun", fmt::format("{}, so it runs under {}.", choice.reason, command.front()));
  hand_over(command, settings);
}

}  // namespace

int mpirun(const Arguments& arguments) { return run_job(arguments, Chooser::linkage); }
int mpirun_lsf(const Arguments& arguments) { return run_job(arguments, Chooser::hosts); }

}  // namespace berth::cli
