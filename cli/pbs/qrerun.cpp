#include "cli/common/commands.hpp"
#include "cli/common/job_actions.hpp"
#include "queue/engines/open_engine.hpp"

namespace berth::cli {

int qrerun(const Arguments& arguments) {
  const CommandLine line =
      parse({.synopsis = "qrerun JOB...",
             .summary = "End running jobs, and put them back in the queue to run again from the start.",
             .example = "qrerun 17",
             .fewest_operands = 1,
             .most_operands = any_number},
            arguments);
  const auto engine = open_job_control();
  return for_each_operand("qrerun", line.operands, [&](const std::string& id) { engine->rerun(id); });
}

}  // namespace berth::cli
