#include "launch/foreign_mpi.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/error.hpp"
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
        name != kept_tmpdir_variable && !lists_managers_gpus(name))
      names.push_back(name);
  }
  return names;
}

Arguments wrapped_command(const Program& program, const std::vector<Host>& nodes,
                          const MpirunOptions& options) {
  Arguments command{berth_program(), "agent", "rank", "--nodes=" + host_list(nodes)};
  const auto add = [&](std::string_view option, std::string_view value) {
    if (!value.empty()) command.push_back(fmt::format("--{}={}", option, value));
  };
  add("wdir", program.directory);
  add("runscript", program.runscript);
  add("bind-to", bind_to_text(options.binding));
  add("map-by", options.binding.mapping != Mapping{} ? mapping_text(options.binding.mapping) : "");
  if (options.binding.is_reported) command.emplace_back("--report-bindings");
  add("cpu-list", fmt::to_string(fmt::join(options.binding.cpus, ",")));
  for (const auto& [name, value] : program.variables) add("env", fmt::format("{}={}", name, value));
  command.emplace_back("--");
  command.insert(command.end(), program.arguments.begin(), program.arguments.end());
  return options.rcfile.empty() ? command : after_rcfile(options.rcfile, command);
}

void refuse_own_options(const std::string& type, const MpirunOptions& options) {
  for (const char* const option :
       {"print-stats", "timeout", "kill-timeout", "quiescence-timeout", "listen-addr", "ssh"}) {
    if (options.given.contains(option)) {
      throw Error(
          fmt::format("the option -{} is not supported with the launcher of {}, which this job needs.",
                      option, type),
          "-explain says why it does.");
    }
  }
}

}  // namespace

Arguments foreign_command(const std::string& type, const RankMap& rank_map, const MpirunOptions& options) {
  const LauncherTable table = read_launchers();
  const auto entry = table.find(type);
  if (entry == table.end()) {
    throw Error(fmt::format("there is no launcher for the MPI type {}.", quote(type)),
                fmt::format("An administrator can add a line to {}.", site_launchers_file().native()));
  }
  if (!options.explain) refuse_own_options(type, options);

  std::vector<std::size_t> program_of(rank_map.node_of.size());
  ForeignLaunch launch{.exported = exported_names(),
                       .options = options.foreign_options,
                       .label = options.label && options.given.contains("label-output"),
                       .make_file = unnamed_file};
  // Open MPI merges the runs of each host, and so must be told to go round the hosts.
  if (options.binding.mapping.by_node) launch.options.push_back({{"--map-by", "node"}, {"openmpi"}});
  const std::size_t cpus = current_cpus().size();
  for (const NodeRanks& node : rank_map.nodes) {
    for (const RankSpec& task : node.tasks) program_of[static_cast<std::size_t>(task.rank)] = task.program;
    launch.oversubscribed |= !node.remote && node.on_machine.total > cpus;
  }
  std::vector<Host> nodes;
  launch.programs.resize(options.app_contexts.size());
  for (std::size_t rank = 0; rank < rank_map.node_of.size(); ++rank) {
    const NodeRanks& node = rank_map.nodes[rank_map.node_of[rank]];
    append_run(nodes, {node.name, Slots{1}});
    append_run(launch.programs[program_of[rank]].hosts, {node.remote ? node.name : host_name(), Slots{1}});
  }
  for (std::size_t index = 0; index < options.app_contexts.size(); ++index)
    launch.programs[index].program = wrapped_command(options.app_contexts[index].program, nodes, options);
  report_ignored(options.foreign_options, entry->second, type);
  return fill_in(entry->second, launch);
}

void report_ignored(const std::vector<ForeignOption>& options, const Arguments& pattern,
                    std::string_view type) {
  std::vector<std::string> names;
  for (const ForeignOption& option : options) {
    if (!passes_on(pattern, option) && std::ranges::count(names, option.words.front()) == 0)
      names.push_back(option.words.front());
  }
  if (names.empty()) return;
  report("mpirun", fmt::format("ignoring {}, which {} no meaning for the MPI type {}.", listed(names),
                               names.size() == 1 ? "has" : "have", type));
}

void exec_foreign_launcher(const Arguments& command, const MpirunOptions& options) {
  if (!options.input_file.empty()) ::dup2(open_file(options.input_file, O_RDONLY).get(), STDIN_FILENO);
  replace_process(command);
}

void make_exit_end_the_job() {
  const auto descriptor = parse_integer(variable("PMI_FD").value_or(""));
  if (!descriptor) return;
  pollfd launcher{.fd = static_cast<int>(*descriptor), .events = POLLIN, .revents = 0};
  constexpr std::string_view init = "cmd=init pmi_version=1 pmi_subversion=1\n";
  if (::send(launcher.fd, init.data(), init.size(), MSG_NOSIGNAL) < 0) return;
  // If this rank exited before the reply, the launcher would write to a closed socket, and might end without
  // forwarding the rank's error message.
  constexpr int reply_timeout_ms = 10'000;
  std::array<char, 256> answer{};
  if (::poll(&launcher, 1, reply_timeout_ms) > 0) ::recv(launcher.fd, answer.data(), answer.size(), 0);
}

}  // namespace berth::launch
