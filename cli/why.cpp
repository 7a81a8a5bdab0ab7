#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "cli/common/commands.hpp"
#include "cli/common/job_views.hpp"
#include "queue/engines/open_engine.hpp"

namespace berth::cli {

int why(const Arguments& arguments) {
  const CommandLine line = parse(
      {.synopsis = "berth why JOB",
       .summary = "Say what keeps a job waiting and when it should start, or why it runs where it does.",
       .example = "berth why 17",
       .options = {json_option},
       .fewest_operands = 1,
       .most_operands = 1},
      arguments);
  const Explanation explanation = open_engine()->explain(line.operands.front());
  if (line.has("json")) {
    print_json(explanation_json(explanation));
    return 0;
  }
  const Job& job = explanation.job;
  fmt::print("Job {} {}.\n{}\n", job.id,
             job.ended     ? "has ended"
             : job.started ? "runs"
                           : "waits",
             job.comment);
  if (!job.binding_rule.empty()) fmt::print("  rule:  {}\n", job.binding_rule);
  if (!explanation.nodes.empty()) fmt::print("  nodes: {}\n", listed(explanation.nodes));
  if (!explanation.jobs.empty()) fmt::print("  jobs:  {}\n", listed(explanation.jobs));
  for (const ExecHost& host : job.hosts)
    fmt::print("  {}  {}\n", host.name, counted(host.slots.count, "slot"));
  fmt::print("{}\n", start_note(explanation));
  return 0;
}

}  // namespace berth::cli
