#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdlib>

#include "base/environment.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/common/commands.hpp"
#include "cli/mpirun/lsf_type.hpp"
#include "cli/mpirun/options.hpp"
#include "launch/foreign_mpi.hpp"
#include "launch/node/binder.hpp"
#include "launch/singleton_guard.hpp"
#include "launch/supervisor.hpp"
#include "nodeagent/network_choice.hpp"

namespace berth::cli {
namespace {

// One MPI must serve all the programs. berth serves any mix, but if one program needs the MPI that it was
// built with, the others must have been built with that too.
launch::MpiChoice choose_for_programs(const launch::MpirunOptions& options) {
  std::vector<launch::MpiChoice> choices;
  choices.reserve(options.app_contexts.size());
  for (const launch::AppContext& app : options.app_contexts)
    choices.push_back(launch::choose_by_linkage(app.program));
  auto decisive =
      std::ranges::find_if(choices, [](const auto& each) { return each.type != launch::own_mpi; });
  if (decisive == choices.end()) {
    choices.front().needs_redirect = std::ranges::any_of(choices, &launch::MpiChoice::needs_redirect);
    return choices.front();
  }
  for (const launch::MpiChoice& other : choices) {
    if (!other.built_with.empty() && other.built_with != decisive->type)
      throw Error(
          fmt::format("the programs need different MPIs: {}, but {}.", decisive->reason, other.reason));
  }
  return *decisive;
}

void explain(const launch::MpiChoice& choice, const Arguments& command, const launch::RankMap& rank_map) {
  fmt::print("mpi: {}, because {}\n", choice.type, choice.reason);
  Arguments shown;
  for (const std::string& word : command) shown.push_back(shell_word(word));
  if (!shown.empty()) fmt::print("launcher: {}\n", fmt::join(shown, " "));
  for (const launch::NodeRanks& node : rank_map.nodes) {
    std::vector<int> ranks;
    ranks.reserve(node.tasks.size());
    for (const launch::RankSpec& task : node.tasks) ranks.push_back(task.rank);
    fmt::print("{}: {}, {}\n", node.name, launch::ranks_text(ranks),
               node.remote ? "on another machine" : "on this machine");
  }
  const bool may_use_network =
      std::ranges::any_of(rank_map.nodes, &launch::NodeRanks::remote) || variable("BERTH_TRANSPORT");
  if (shown.empty() && rank_map.nodes.size() > 1 && may_use_network)
    fmt::print("network: this node's first choice is {}\n", first_network_choice().description);
}

enum class Chooser { linkage, hosts };

int run_job(const Arguments& arguments, Chooser chooser) {
  launch::forget_own_libraries();
  launch::forget_chosen_thread_count();
  launch::MpirunOptions options = read_mpirun_options(arguments);
  const launch::JobHosts job_hosts = launch::read_job_hosts();
  const launch::RankMap rank_map = launch::map_ranks(options, job_hosts);
  const launch::MpiChoice choice = !options.mpi_type.empty()
                                       ? launch::MpiChoice{options.mpi_type, "-mpi says so"}
                                   : chooser == Chooser::hosts ? choose_by_hosts(rank_map, job_hosts)
                                                               : choose_for_programs(options);
  if (chooser == Chooser::hosts) ::setenv("LSF_PJL_TYPE", choice.type.c_str(), 1);
  const bool lacks_pmix = choice.type == launch::own_mpi || choice.type == "mpich";
  lacks_pmix&& rank_map.node_of.size() > 1 ? launch::forbid_singletons() : launch::allow_singletons();
  const Arguments command =
      choice.type == launch::own_mpi ? Arguments{} : launch::foreign_command(choice.type, rank_map, options);
  if (command.empty()) launch::report_ignored(options.foreign_options, {}, choice.type);
  if (options.explain) {
    explain(choice, command, rank_map);
    return 0;
  }
  if (command.empty()) {
    for (launch::AppContext& app : options.app_contexts) {
      if (choice.needs_redirect) launch::redirect_to_own_libraries(app.program);
    }
    return launch::supervise(rank_map, options);
  }
  if (chooser == Chooser::linkage && options.mpi_type.empty())
    report("mpirun", fmt::format("{}, so it runs under {}.", choice.reason, command.front()));
  launch::exec_foreign_launcher(command, options);
}

}  // namespace

int mpirun(const Arguments& arguments) { return run_job(arguments, Chooser::linkage); }
int mpirun_lsf(const Arguments& arguments) { return run_job(arguments, Chooser::hosts); }

}  // namespace berth::cli
