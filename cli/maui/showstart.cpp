#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/common/commands.hpp"
#include "cli/common/job_views.hpp"
#include "cli/common/maui_text.hpp"
#include "maui_policy/resource_list.hpp"
#include "queue/engines/open_engine.hpp"

namespace berth::cli {

int showstart(const Arguments& arguments) {
  const CommandLine line = parse(
      {.synopsis = "showstart JOB",
       .summary = "Say when a job starts if jobs use their whole walltime and no more are submitted. Exit 1\n"
                  "if no time can be given.",
       .example = "showstart 17",
       .options = {json_option},
       .fewest_operands = 1,
       .most_operands = 1},
      arguments);
  const Explanation explanation = open_engine()->explain(line.operands.front());
  const Job& job = explanation.job;
  const auto start = job.started ? job.started : expected_start(explanation);
  if (line.has("json")) {
    print_json(explanation_json(explanation));
  } else if (!start) {
    report("showstart", fmt::format("cannot determine a start time for job {}.\n{}", maui_name(job),
                                    start_note(explanation)));
  } else {
    const Request request = parse_resource_list(job.resources);
    const Time now = seconds_now();
    fmt::print("job {} requires {} for {}\n", maui_name(job), counted(request.slots().count, "proc"),
               maui_duration(request.walltime));
    fmt::print("Earliest start in      {:>11} on {}\n", maui_duration(*start - now), maui_date(*start));
    if (request.walltime) {
      const Time end = *start + *request.walltime;
      fmt::print("Earliest completion in {:>11} on {}\n", maui_duration(end - now), maui_date(end));
    }
    fmt::print("Best Partition: DEFAULT\n");
  }
  return start ? 0 : 1;
}

}  // namespace berth::cli
