#include <fmt/format.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "base/text.hpp"
#include "cli/common/commands.hpp"
#include "launch/foreign_mpi.hpp"
#include "launch/hosts.hpp"
#include "launch/node/binder.hpp"
#include "launch/node/connect_back.hpp"
#include "launch/node/node_launcher.hpp"
#include "launch/node/rank_command.hpp"
#include "launch/protocol/messages.hpp"
#include "launch/protocol/secret.hpp"
#include "launch/ssh_tree.hpp"
#include "managers/grant_file.hpp"
#include "managers/pbs/task_manager.hpp"

// The subcommands of `berth agent` that mpirun itself runs.
namespace berth::cli {
namespace {

std::int64_t rank_from_launcher() {
  for (const char* const name : {"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK", "SLURM_PROCID"}) {
    if (const auto rank = parse_integer(variable(name).value_or(""))) return *rank;
  }
  return 0;
}

struct RankPlace {
  std::string node;
  std::size_t local_rank = 0;
  std::size_t local_ranks = 0;
};

// On virtual nodes the rank number says which node this is. On a real machine the host name does, because
// another MPI's launcher may number the ranks in its own order.
RankPlace find_place(const std::vector<launch::Host>& runs) {
  std::vector<std::string> node_of;
  for (const launch::Host& run : runs)
    node_of.insert(node_of.end(), static_cast<std::size_t>(run.slots.count), run.name);
  const auto own =
      node_of.begin() + std::clamp<std::int64_t>(rank_from_launcher(), 0, std::ssize(node_of) - 1);
  const bool is_virtual = launch::on_virtual_nodes();
  const auto named = is_virtual ? node_of.end() : std::ranges::find_if(node_of, is_this_machine);
  const std::string& node = named != node_of.end() ? *named : *own;
  const auto on_machine = [&](const std::string& other) { return is_virtual || other == node; };
  const auto total = static_cast<std::size_t>(std::ranges::count_if(node_of, on_machine));
  const auto told = parse_integer(variable("OMPI_COMM_WORLD_LOCAL_RANK").value_or(""));
  return {node,
          static_cast<std::size_t>(told.value_or(std::count_if(node_of.begin(), own, on_machine))) % total,
          total};
}

Claim claim_on(const std::string& node, const std::vector<launch::Host>& runs) {
  Claim claim{.ranks = {}, .needs_fabric = false};
  for (const launch::Host& run : runs) {
    if (run.name == node) {
      claim.ranks += run.slots;
    } else {
      claim.needs_fabric = true;
    }
  }
  return claim;
}

launch::Binding binding_in(const CommandLine& line) {
  launch::Binding binding{.mapping = launch::parse_mapping(line.value("map-by").value_or("slot")),
                          .is_reported = line.has("report-bindings")};
  if (const auto level = line.value("bind-to")) launch::read_bind_to(*level, binding);
  if (const auto cpus = line.value("cpu-list")) binding.cpus = launch::parse_binding_cpus(*cpus);
  return binding;
}

[[noreturn]] void become_rank(const CommandLine& line) {
  launch::Program program{
      line.operands, line.value("wdir").value_or(""), {}, line.value("runscript").value_or("")};
  for (const auto& [option, value] : line.options) {
    if (option == "env")
      program.variables[value.substr(0, value.find('='))] = value.substr(value.find('=') + 1);
  }
  const std::vector<launch::Host> runs = launch::parse_host_runs(line.required("nodes"));
  const RankPlace place = find_place(runs);
  const auto grant = own_grant(variable("PBS_JOBID").value_or(""), place.node);
  const launch::Binder binder(
      binding_in(line), grant,
      {.count = place.local_ranks, .on_machine = {0, place.local_ranks}, .has_one_binder = false});
  binder.move_to(place.local_rank, static_cast<int>(rank_from_launcher()), place.node);

  Command command = launch::command_for(program);
  binder.add_thread_count(command.environment);
  if (grant && grant->family != nullptr)
    check_context_limit(*grant->family, claim_on(place.node, runs), command.environment);
  if (!command.directory.empty()) std::filesystem::current_path(command.directory);
  replace_environment(launch::node_environment(std::move(command.environment), place.node, grant, "mpirun"));
  replace_process(command.arguments);
}

// ssh has a standard input for each node, srun one for all, and TM none.
std::string read_secrets(const std::string& starter) {
  if (starter == "tm") return variable(launch::secrets_variable).value_or("");
  if (starter == "ssh") return read_up_to(STDIN_FILENO, launch::secret_length, "the secret");
  if (starter != "srun")
    throw Error(fmt::format("--via {} is not supported.", quote(starter)), "Use ssh, srun or tm.");
  const Json by_node = decode(read_all(STDIN_FILENO, "the secrets", longest_message));
  return by_node.value(lower_case(variable("SLURMD_NODENAME").value_or("")), "");
}

}  // namespace

int agent_launch(const Arguments& arguments) {
  const CommandLine line = parse(
      {.synopsis = "berth agent launch [--connect HOST:PORT [--timeout SECONDS]]",
       .summary = "Start and watch one node's ranks. mpirun runs this, once for each node.",
       .example = "mpirun -np 4 ./program",
       .options = {{"connect", "HOST:PORT", "connect back to mpirun, with the secret on standard input"},
                   {"via", "ssh|srun|tm", "what has started it, and so where the secret is; by default ssh"},
                   {"relay", nullptr, "also start the nodes that standard input lists after the secret"},
                   {"timeout", "SECONDS", "end the ranks when cut off from mpirun for so long"}}},
      arguments);
  if (const auto address = line.value("connect")) {
    const auto timeout = line.value("timeout");
    const std::string secrets = read_secrets(line.value("via").value_or("ssh"));
    const auto subtree =
        line.has("relay") ? receive_message(STDIN_FILENO, "the list of nodes") : std::nullopt;
    launch::connect_back(*address, secrets, subtree ? encode(*subtree) : "",
                         timeout ? std::optional(parse_duration(*timeout, "--timeout")) : std::nullopt);
  } else {
    launch::run_node_launcher(inherited_socket(launch::control_descriptor, "mpirun"));
  }
  return 0;
}

int agent_rank(const Arguments& arguments) {
  const CommandLine line =
      parse({.synopsis = "berth agent rank --nodes LIST [OPTION...] -- PROGRAM [ARGUMENT...]",
             .summary = "Become a rank of another MPI's launcher, with this node's grant. mpirun has that "
                        "launcher run this.",
             .example = "mpirun -mpi openmpi -np 4 ./program",
             .options = {{"nodes", "LIST", "NAME:RANKS,... in the order of the ranks"},
                         {"env", "NAME=VALUE", "as mpirun's"},
                         {"wdir", "DIRECTORY", "as mpirun's"},
                         {"runscript", "FILE", "as mpirun's"},
                         {"bind-to", "WHAT", "as mpirun's"},
                         {"map-by", "POLICY", "as mpirun's"},
                         {"report-bindings", nullptr, "as mpirun's"},
                         {"cpu-list", "LIST", "as mpirun's"}},
             .fewest_operands = 1,
             .most_operands = any_number},
            arguments);
  try {
    become_rank(line);
  } catch (const std::exception& fault) {
    // The message comes first, because the launcher forwards nothing once any rank's exit has ended the job.
    report("berth", fault.what());
    launch::make_exit_end_the_job();
    return 2;
  }
}

// `berth agent spawn`: starts through TM what mpirun lists on standard input. It is a process of its own
// because TM's calls block.
int agent_spawn(const Arguments& /*arguments*/) {
  std::vector<pbs::RemoteTask> tasks;
  const Json request = decode(read_all(STDIN_FILENO, "mpirun's request", longest_message));
  for (const auto& [node, secrets] : request.at("secrets").items())
    tasks.push_back({node,
                     request.at("command").get<Arguments>(),
                     {{launch::secrets_variable, secrets.get<std::string>()}}});
  return pbs::run_tasks(tasks);
}

// `berth agent relay`: starts through ssh the nodes that standard input lists.
int agent_relay(const Arguments& /*arguments*/) {
  launch::relay(decode(read_all(STDIN_FILENO, "the list of nodes", longest_message)).get<launch::SshTree>());
  return 0;
}

// `berth agent die-with-parent PARENT COMMAND...`: the command is killed when its parent is.
int agent_die_with_parent(const Arguments& arguments) {
  if (arguments.size() < 2) throw Error("only mpirun can start this command.");
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (parse_integer(arguments.front()) != ::getppid()) return 1;
  replace_process({arguments.begin() + 1, arguments.end()});
}

}  // namespace berth::cli
