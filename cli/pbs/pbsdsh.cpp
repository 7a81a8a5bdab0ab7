#include <fcntl.h>
#include <fmt/format.h>

#include <map>
#include <set>

#include "base/error.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "cli/common/commands.hpp"
#include "cli/pbs/job_options.hpp"
#include "launch/hosts.hpp"
#include "launch/node/rank_command.hpp"
#include "managers/grant_file.hpp"
#include "managers/slurm/client.hpp"

namespace berth::cli {
namespace {

// One of the job's slots. Both numbers count from 0.
struct TaskSlot {
  std::string host;
  int node;
  int number;
};

std::vector<TaskSlot> job_slots(const std::string& node_file) {
  std::vector<TaskSlot> slots;
  int node = 0;
  for (const launch::Host& host : launch::parse_host_file(read_file(node_file), node_file)) {
    for (Slots slot; slot < host.slots; slot += Slots{1})
      slots.push_back({host.name, node, static_cast<int>(slots.size())});
    ++node;
  }
  return slots;
}

std::vector<TaskSlot> choose_slots(std::vector<TaskSlot> slots, const CommandLine& line) {
  if (line.has("copies") && (line.has("slot") || line.has("host")))
    throw Error("-c does not go with -n or -h.");
  if (line.has("unique") || line.has("host")) {
    std::set<int> seen;
    std::erase_if(slots, [&](const TaskSlot& slot) { return !seen.insert(slot.node).second; });
  }
  if (const auto host = line.value("host")) {
    std::erase_if(slots, [&](const TaskSlot& slot) { return !same_ignoring_case(slot.host, *host); });
    if (slots.empty())
      throw Error(fmt::format("{} is not one of this job's nodes.", quote(*host)),
                  "They are in $PBS_NODEFILE.");
  }
  const auto within = [&](std::string_view option, const std::string& text, std::int64_t first) {
    const auto value = parse_integer(text);
    if (!value || *value < first || *value >= first + std::ssize(slots)) {
      throw Error(fmt::format("{} is {}.", option, quote(text)),
                  fmt::format("This job allows {} to {}.", first, first + std::ssize(slots) - 1));
    }
    return static_cast<std::size_t>(*value);
  };
  if (const auto slot = line.value("slot")) return {slots[within("-n", *slot, 0)]};
  if (const auto copies = line.value("copies")) slots.resize(within("-c", *copies, 1));
  return slots;
}

// On a PBS, a task is an mpirun of one rank. A bare TM task would write to the mom's own streams, which are
// not the script's if the job writes its files itself.
Arguments through_mpirun(const Arguments& program, const TaskSlot& slot) {
  // The task gets the job's whole grant, and not only that mpirun's part of it.
  std::string line = fmt::format("export PBS_VNODENUM={}; exec {} hook task", slot.number,
                                 shell_word(berth_program().native()));
  for (const std::string& word : program) line += " " + shell_word(word);
  return {
      install_prefix() / "bin/mpirun", "-mpi", "berth", "-np", "1", "-H", slot.host, "/bin/sh", "-c", line};
}

void number_task(Environment& environment, const TaskSlot& slot, std::size_t task) {
  environment["PBS_NODENUM"] = std::to_string(slot.node);
  environment["PBS_VNODENUM"] = std::to_string(slot.number);
  // The job's script is task 1.
  environment["PBS_TASKNUM"] = std::to_string(task + 2);
}

void await_tasks(std::map<pid_t, std::size_t>& tasks, bool verbose) {
  while (!tasks.empty()) {
    const EndedChild child = await_child();
    const auto task = tasks.extract(child.pid);
    const int status =
        child.exit.signal != 0 ? exit_status::signal_base + child.exit.signal : child.exit.code;
    if (task && (verbose || status != 0))
      report("pbsdsh", fmt::format("task {} exit status {}", task.mapped(), status));
  }
}

}  // namespace

int pbsdsh(const Arguments& arguments) {
  const CommandLine line =
      parse({.synopsis = "pbsdsh [OPTION...] PROGRAM [ARGUMENT...]",
             .summary =
                 "Inside a job, run a program once on each slot, in the directory where the job started. As\n"
                 "in Torque, a task that fails is reported and does not change the exit status.",
             .example = "pbsdsh -u sh -c 'echo $BERTH_NODE'",
             .options = {{"copies,c", "N", "only on the first N slots"},
                         {"slot,n", "N", "only on this slot, counted from 0"},
                         {"host,h", "NAME", "only once, on this host"},
                         {"unique,u", nullptr, "only once on each host"},
                         {"serial,s", nullptr, "one task after another"},
                         {"variables,e", "A=1,B", "more variables for the tasks"},
                         {"export-all,E", nullptr, "no effect: the tasks always get this environment"},
                         {"capture,o", nullptr, "no effect: their output always comes here"},
                         {"verbose,v", nullptr, "report every task's exit status"}},
             .fewest_operands = 1,
             .most_operands = any_number,
             .syntax = Syntax::options_first},
            arguments);
  const auto job = variable("PBS_JOBID");
  const auto node_file = variable("PBS_NODEFILE");
  const bool on_slurm = manager_of_job() == Manager::slurm;
  const bool on_pbs = traits_of(manager_of_job().value_or(Manager::embedded)).is_pbs();
  if (!job || !node_file || !(launch::on_virtual_nodes() || on_slurm || on_pbs))
    throw Error("this is not a job of berth's queue.", "Call pbsdsh in a job's script.");
  Environment environment = current_environment();
  add_variables(line.value("variables").value_or(""), current_environment(), environment);

  const Fd no_input = open_file("/dev/null", O_RDONLY);
  Command command{.arguments = line.operands,
                  .descriptors = {no_input.get(), 1, 2},
                  .directory = variable("PBS_O_INITDIR").value_or(variable("HOME").value_or("/"))};
  const std::vector<TaskSlot> slots = choose_slots(job_slots(*node_file), line);
  std::map<pid_t, std::size_t> tasks;
  for (std::size_t task = 0; task < slots.size(); ++task) {
    const TaskSlot& slot = slots[task];
    if (on_pbs) {
      command.arguments = through_mpirun(line.operands, slot);
      command.environment = environment;
    } else if (on_slurm) {
      command.arguments = slurm::step_command(this_site(), slot.host, 1);
      command.arguments.insert(command.arguments.end(), line.operands.begin(), line.operands.end());
      command.environment = environment;
    } else if (task == 0 || slot.node != slots[task - 1].node) {
      command.environment =
          launch::node_environment(environment, slot.host, own_grant(*job, slot.host), "pbsdsh");
    }
    // pbs_mom numbers its own tasks, and ignores a TM request that gives another number.
    if (!on_pbs) number_task(command.environment, slot, task);
    tasks[spawn(command)] = task;
    if (line.has("serial") || task + 1 == slots.size()) await_tasks(tasks, line.has("verbose"));
  }
  return 0;
}

}  // namespace berth::cli
