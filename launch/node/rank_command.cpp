#include "launch/node/rank_command.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "managers/grant_file.hpp"
#include "nodeagent/grant_environment.hpp"

namespace berth::launch {
namespace fs = std::filesystem;

Command command_for(const Program& program) {
  Command command{.arguments = program.arguments, .directory = program.directory};
  if (!program.directory.empty()) {
    if (!fs::is_directory(program.directory))
      throw Error(fmt::format("-wdir is {}, which is not a directory.", quote(program.directory)));
    command.environment["PWD"] = program.directory;
  }
  for (const auto& [name, value] : program.variables) command.environment[name] = value;
  const auto located = [&](const std::string& name) {
    const auto file = find_program(name, command.environment, command.directory);
    if (!file) throw NoSuchProgram(fmt::format("there is no executable file {}.", quote(name)));
    return file->native();
  };
  command.arguments.front() = located(command.arguments.front());
  if (!program.runscript.empty())
    command.arguments.insert(command.arguments.begin(), located(program.runscript));
  return command;
}

Environment node_environment(Environment environment, const std::string& node,
                             const std::optional<Grant>& grant, std::string_view program) {
  environment["BERTH_NODE"] = node;
  if (!grant && !environment.contains(grant_file_variable)) return environment;
  const EnvironmentChange change =
      grant ? grant_environment(*grant, environment) : grantless_environment(environment);
  change.apply_to(environment);
  // This comes from the launcher's own environment, because the rank's holds the first node's.
  if (const auto kept = variable(kept_tmpdir_variable); kept && variable("BERTH_ENGINE") != "embedded")
    environment["TMPDIR"] = *kept;
  if (!change.notice.empty()) report(program, node + ": " + change.notice);
  return environment;
}

}  // namespace berth::launch
