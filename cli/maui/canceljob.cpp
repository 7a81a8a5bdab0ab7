#include <fmt/format.h>

#include "base/process.hpp"
#include "cli/common/commands.hpp"
#include "cli/common/job_actions.hpp"
#include "managers/site_file.hpp"
#include "queue/engines/open_engine.hpp"

namespace berth::cli {

int canceljob(const Arguments& arguments) {
  const CommandLine line =
      parse({.synopsis = "canceljob JOB...",
             .summary = "Delete jobs, as qdel does. This is Maui's and Moab's name for it.",
             .example = "canceljob 17",
             .fewest_operands = 1,
             .most_operands = any_number},
            arguments);
  if (const SiteFile site = engine_site(); traits_of(site.manager).is_pbs()) {
    Arguments command = {site.command("qdel"), "--"};
    command.insert(command.end(), line.operands.begin(), line.operands.end());
    replace_process(command);
  }
  const auto engine = open_job_control();
  const int status = for_each_operand("canceljob", line.operands, [&](const std::string& id) {
    engine->cancel({id}, usual_grace);
    fmt::print("job '{}' cancelled\n", id);
  });
  return status == 0 ? 0 : 1;
}

}  // namespace berth::cli
