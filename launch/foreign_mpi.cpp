#include "launch/foreign_mpi.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "base/fd.hpp"
#include "base/text.hpp"
#include "launch/launcher_table.hpp"
#include "managers/grant_file.hpp"
#include "nodeagent/affinity.hpp"

namespace berth::launch {
namespace {

std::vector<std::string> exported_names() {
  std::vector<std::string> names;
  for (const auto& [name, value] : current_environment()) {
    const auto plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
    if (!name.empty() && std::ranges::all_of(name, plain) && name != "HOSTNAME" && name != "PWD" &&
        name != kept_tmpdir_variable)
      names.push_back(name);
  }
  return names;
}

Arguments wrapped(const Program& program, const std::vector<Host>& nodes, const Settings& settings) {
  Arguments command{berth_program(), "agent", "rank", "--nodes=" + host_list(nodes)};
  const auto add = [&](std::string_view option, std::string_view value) {
    if (!value.empty()) command.push_back(fmt::format("--{}={}", option, value));
  };
  add("wdir", program.directory);
  add("runscript", program.runscript);
  add("bind-to", settings.binding.level ? binding_name(*settings.binding.level) : "");
  add("cpu-list", fmt::to_string(fmt::join(settings.binding.cpus, ",")));
  for (const auto& [name, value] : program.variables) add("env", fmt::format("{}={}", name, value));
  command.emplace_back("--");
  command.insert(command.end(), program.arguments.begin(), program.arguments.end());
  return settings.rcfile.empty() ? command : after_rcfile(settings.rcfile, command);
}

void refuse_own_options(const std::string& type, const Settings& settings) {
  for (const char* const option :
       {"print-stats", "timeout", "kill-timeout", "quiescence-timeout", "listen-addr", "ssh"}) {
    if (settings.given.contains(option)) {
      throw Error(
          fmt::format("the option -{} is not supported with the launcher of {}, which this job needs.",
                      option, type),
          "-explain says why it does.");
    }
  }
}

}  // namespace

Arguments foreign_command(const std::string& type, const Plan& plan, const Settings& settings) {
  const Launchers table = read_launchers();
  const auto entry = table.find(type);
  if (entry == table.end()) {
    throw Error(fmt::format("there is no launcher for the MPI type {}.", quote(type)),
                fmt::format("An administrator can add a line to {}.", site_launchers_file().native()));
  }
  if (!settings.explain) refuse_own_options(type, settings);

  std::vector<std::size_t> program_of(plan.node_of.size());
  ForeignLaunch launch{.exported = exported_names(),
                       .label = settings.label && settings.given.contains("label-output"),
                       .make_file = unnamed_file};
  const std::size_t cpus = current_cpus().size();
  for (const NodePlan& node : plan.nodes) {
    for (const Task& task : node.tasks) program_of[static_cast<std::size_t>(task.rank)] = task.program;
    launch.crowded |= !node.remote && node.share.total > cpus;
  }
  std::vector<Host> nodes;
  launch.programs.resize(settings.parts.size());
  for (std::size_t rank = 0; rank < plan.node_of.size(); ++rank) {
    const NodePlan& node = plan.nodes[plan.node_of[rank]];
    append_run(nodes, {node.name, Slots{1}});
    append_run(launch.programs[program_of[rank]].hosts, {node.remote ? node.name : host_name(), Slots{1}});
  }
  for (std::size_t index = 0; index < settings.parts.size(); ++index)
    launch.programs[index].program = wrapped(settings.parts[index].program, nodes, settings);
  return fill_in(entry->second, launch);
}

void hand_over(const Arguments& command, const Settings& settings) {
  if (!settings.input_file.empty()) ::dup2(open_file(settings.input_file, O_RDONLY).get(), STDIN_FILENO);
  replace_process(command);
}

}  // namespace berth::launch
