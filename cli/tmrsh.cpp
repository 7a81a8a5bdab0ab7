#include <fmt/format.h>

#include "base/text.hpp"
#include "cli/commands.hpp"
#include "nodeagent/cluster/grant_file.hpp"
#include "nodeagent/cluster/task_manager.hpp"

namespace berth::cli {

int tmrsh(const Arguments& arguments) {
  const CommandLine line =
      parse({.synopsis = "tmrsh NODE COMMAND...",
             .summary = "Inside a Torque job, run a shell command on one of its nodes through TM, with this\n"
                        "environment and that node's grant. Other MPIs' launchers use it in place of ssh.",
             .example = "tmrsh n2 hostname",
             .fewest_operands = 2,
             .most_operands = any_number,
             .syntax = Syntax::options_first},
            arguments);
  Environment environment = current_environment();
  for (const char* const name : local_variables) environment.erase(name);
  const std::string command = fmt::to_string(fmt::join(line.operands.begin() + 1, line.operands.end(), " "));
  return torque::run_tasks(this_site(), {{line.operands.front(), {"/bin/bash", "-c", command}, environment}});
}

}  // namespace berth::cli
