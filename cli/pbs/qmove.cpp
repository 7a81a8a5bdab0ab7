#include "base/text.hpp"
#include "cli/common/commands.hpp"
#include "cli/common/job_actions.hpp"
#include "cli/pbs/attribute_options.hpp"
#include "queue/engines/open_engine.hpp"

namespace berth::cli {

int qmove(const Arguments& arguments) {
  const CommandLine line = parse({.synopsis = "qmove QUEUE JOB...",
                                  .summary = "Move jobs that have not started to another queue.",
                                  .example = "qmove long 17",
                                  .fewest_operands = 2,
                                  .most_operands = any_number},
                                 arguments);
  const auto destination = split(line.operands.front(), '@');
  if (destination.size() > 1) check_server(destination.back());
  const JobAttributes changes{.queue = destination.front().empty() ? default_queue
                                                                   : std::string(destination.front())};
  const auto engine = open_job_control();
  return for_each_operand("qmove", {line.operands.begin() + 1, line.operands.end()},
                          [&](const std::string& id) { engine->alter({id}, changes); });
}

}  // namespace berth::cli
