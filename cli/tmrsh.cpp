#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.hpp"
#include "cli/common/commands.hpp"
#include "managers/grant_file.hpp"
#include "managers/pbs/task_manager.hpp"

namespace berth::cli {

namespace {

// pbs_mom kills a task's processes when its first one ends, which would hit a daemon in the act of detaching.
// So, as under sshd, the task lasts until every process has closed the command's output.
constexpr const char* until_output_closes =
    R"(set -o pipefail; { /bin/bash -c "$1" 2>&1 >&3 3>&- | /bin/cat >&2; } 3>&1 | /bin/cat)";

}  // namespace

int tmrsh(const Arguments& arguments) {
  const CommandLine line = parse(
      {.synopsis = "tmrsh NODE COMMAND...",
       .summary =
           "Inside a job of Torque or OpenPBS, run a shell command on one of its nodes through TM, with\n"
           "this environment and that node's grant. Other MPIs' launchers use it in place of ssh.",
       .example = "tmrsh n2 hostname",
       .fewest_operands = 2,
       .most_operands = any_number,
       .syntax = Syntax::options_first},
      arguments);
  Environment environment = current_environment();
  for (const char* const name : local_variables) environment.erase(name);
  environment.erase("TMPDIR");
  std::erase_if(environment, [](const auto& entry) { return lists_managers_gpus(entry.first); });
  const std::string command = fmt::to_string(fmt::join(line.operands.begin() + 1, line.operands.end(), " "));
  return pbs::run_tasks(
      {{line.operands.front(), {"/bin/bash", "-c", until_output_closes, "tmrsh", command}, environment}});
}

}  // namespace berth::cli
