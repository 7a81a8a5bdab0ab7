#include "nodeagent/agent.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "cli/common/commands.hpp"
#include "managers/site_file.hpp"
#include "maui_policy/request.hpp"
#include "nodeagent/cpu_list.hpp"
#include "nodeagent/grant_environment.hpp"
#include "nodeagent/probe.hpp"

namespace berth::cli {
namespace {

// Parses the arguments of a subcommand that takes one job's id.
CommandLine parse_with_job(Usage usage, const Arguments& arguments) {
  usage.fewest_operands = usage.most_operands = 1;
  CommandLine line = parse(usage, arguments);
  if (line.operands.front().empty()) throw Error("the job's id is empty.");
  return line;
}

Agent local_agent() { return {berth_home(), this_node()}; }

void print_grant(const std::string& job, const Grant& grant, bool as_json) {
  std::vector<int> units;
  for (const auto& [unit, contexts] : grant.contexts) units.push_back(unit);
  if (as_json) {
    print_json({{"job", job},
                {"cores", grant.cores},
                {"contexts", total(grant.contexts)},
                {"units", units},
                {"tmpdir", grant.tempdir.native()}});
    return;
  }
  fmt::print("{}, {}{}\n", counted(std::ssize(grant.cores), "core"),
             counted(total(grant.contexts).count, "context"),
             units.empty() ? "" : fmt::format(" on unit {}", fmt::join(units, " and ")));
}

std::optional<std::set<int>> given_cpuset(const CommandLine& line) {
  const auto list = line.value("cpus");
  if (!list) return std::nullopt;
  if (auto cpus = parse_cpu_list(*list); !cpus.empty()) return cpus;
  throw Error(fmt::format("--cpus is {}.", quote(*list)), "Write it like 0-3,8.");
}

ReserveOptions given_reserve_options(const CommandLine& line) {
  ReserveOptions options;
  if (const auto user = line.value("user")) options.owner = owner_named(*user);
  if (const auto pid = line.value("pid")) options.holder = static_cast<pid_t>(parse_count(*pid, "--pid"));
  if (const auto walltime = line.value("walltime"))
    options.lifetime = parse_duration(*walltime, "--walltime");
  return options;
}

int reserve(const Arguments& arguments) {
  const CommandLine line = parse_with_job(
      {.synopsis = "berth agent reserve JOB --ranks N [OPTION...]",
       .summary = "Grant cores, contexts and a scratch directory on this node. Exit 1 if they are not free.",
       .example = "berth agent reserve 17.head --ranks 4",
       .options = {{"ranks", "N", "the job's ranks on this node"},
                   {"exclusive", nullptr, "the job has the node to itself"},
                   {"single-node", nullptr, "the job uses no other node, so it can do without contexts"},
                   {"no-sharing", nullptr, "a context for each rank, as also with PSM_SHAREDCONTEXTS=0"},
                   {"cpus", "LIST",
                    "the CPUs that the resource manager has given the job; by default this process's own"},
                   {"user", "NAME", "whose job it is, for a call by root"},
                   {"pid", "PID", "release the grant when this process has ended"},
                   {"walltime", "TIME", "release the grant after this long"},
                   json_option}},
      arguments);
  const std::string& job = line.operands.front();
  const Machine machine = probe_machine(given_cpuset(line));
  const AdapterFamily* const family = context_supply(machine.units, {}).family;
  const Claim claim{Slots{parse_count(line.required("ranks"), "--ranks")}, line.has("exclusive"),
                    !line.has("single-node"),
                    !line.has("no-sharing") && !sharing_is_off(current_environment(), family)};
  if (claim.ranks > most_slots_per_node) {
    throw Error(fmt::format("--ranks is past the limit of {} on a node.", most_slots_per_node));
  }
  const auto answer = local_agent().reserve(job, claim, machine, given_reserve_options(line));
  if (const auto* const refusal = std::get_if<Refusal>(&answer)) {
    report("berth", fmt::format("job {} must wait: {}", quote(job), refusal->reason));
    return 1;
  }
  print_grant(job, std::get<Grant>(answer), line.has("json"));
  return 0;
}

int env(const Arguments& arguments) {
  const CommandLine line =
      parse_with_job({.synopsis = "berth agent env JOB [--json]",
                      .summary = "Print shell lines that set the job's TMPDIR and its share of this node's "
                                 "adapter. Exit 1 if nothing is\n"
                                 "reserved for it here.",
                      .example = "eval \"$(berth agent env 17.head)\"",
                      .options = {{"json", nullptr, "print an object of the variables to set"}}},
                     arguments);
  const Agent agent = local_agent();
  agent.reap();
  const auto grant = agent.grant_of(line.operands.front());
  if (!grant) {
    report("berth", fmt::format("job {} has no grant on {}.", quote(line.operands.front()), this_node()));
    return 1;
  }
  Grant usable;
  try {
    usable = usable_grant(*grant, current_environment());
  } catch (const Error& shortage) {
    report("berth", shortage.what());
    return 1;
  }
  const EnvironmentChange change = grant_environment(usable, current_environment());
  if (!change.notice.empty()) report("berth", change.notice);
  if (line.has("json")) {
    print_json(change.set);
    return 0;
  }
  fmt::print("{}", change.shell_lines());
  return 0;
}

int release(const Arguments& arguments) {
  const CommandLine line = parse_with_job(
      {.synopsis = "berth agent release JOB",
       .summary = "End the job's processes, remove its scratch files, and give back its cores and contexts.",
       .example = "berth agent release 17.head"},
      arguments);
  const Agent agent = local_agent();
  agent.release(line.operands.front());
  agent.reap();
  return 0;
}

int sweep(const Arguments& arguments) {
  parse({.synopsis = "berth agent sweep",
         .summary = "Release the grants whose --pid has ended or whose --walltime is over, and remove "
                    "scratch directories that\n"
                    "no job has.",
         .example = "berth agent sweep"},
        arguments);
  const Agent agent = local_agent();
  for (const std::string& job : agent.reap()) fmt::print("released {}\n", quote(job));
  for (const auto& orphan : agent.sweep(scratch_roots())) fmt::print("removed {}\n", quote(orphan.native()));
  return 0;
}

constexpr std::array<std::string_view, 5> ledger_subcommands = {"reserve", "env", "release", "sweep",
                                                                "serve"};

}  // namespace

int agent(const Arguments& arguments) {
  // The subcommands that mpirun runs belong to a job, and find its grant without the ledger.
  if (!arguments.empty() && std::ranges::count(ledger_subcommands, arguments.front()) > 0) use_site_ledger();
  static constexpr std::array<Subcommand, 10> subcommands = {
      {{"reserve", reserve, "grant cores and contexts to a job"},
       {"env", env, "print a job's grant as variables"},
       {"release", release, "give a grant back, and clean up"},
       {"sweep", sweep, "release lapsed grants, and remove scratch directories that no job has"},
       {"serve", agent_serve, "sweep every few seconds, and serve this node's status page"},
       {"launch", agent_launch, "start a node's ranks for mpirun"},
       {"rank", agent_rank, ""},
       {"relay", agent_relay, ""},
       {"spawn", agent_spawn, ""},
       {"die-with-parent", agent_die_with_parent, ""}}};
  return dispatch({.synopsis = "berth agent VERB [ARGUMENT...]",
                   .summary = "Share this node among its jobs. A job's grant is its cores, adapter contexts "
                              "and scratch directory here.\n"
                              "reserve, env and release are safe to repeat.",
                   .example = "berth agent reserve 17.head --ranks 4"},
                  subcommands, arguments);
}

}  // namespace berth::cli
