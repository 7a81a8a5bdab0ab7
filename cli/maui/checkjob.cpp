#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "cli/common/commands.hpp"
#include "cli/common/job_views.hpp"
#include "cli/common/maui_text.hpp"
#include "maui_policy/resource_list.hpp"
#include "queue/engines/open_engine.hpp"

namespace berth::cli {

int checkjob(const Arguments& arguments) {
  const CommandLine line =
      parse({.synopsis = "checkjob [-v] JOB",
             .summary = "Show a job's state, request, hosts and priority, and why it waits.",
             .example = "checkjob 17",
             .options = {{"verbose,v", nullptr, "name every node and job in its way"}, json_option},
             .fewest_operands = 1,
             .most_operands = 1},
            arguments);
  const Explanation explanation = open_engine()->explain(line.operands.front());
  if (line.has("json")) {
    print_json(explanation_json(explanation));
    return 0;
  }
  const Job& job = explanation.job;
  const Request request = parse_resource_list(job.resources);
  fmt::print("checking job {}\n\nState: {}\n", maui_name(job), maui_state(job));
  fmt::print("Creds:  user:{}  group:{}{}  class:{}{}\n", job.owner, job.group,
             job.account.empty() ? "" : "  account:" + job.account, job.queue,
             request.qos.empty() ? "" : "  qos:" + request.qos);
  fmt::print("WallTime: {} of {}\n", maui_duration(elapsed(job, seconds_now())),
             maui_duration(request.walltime));
  fmt::print("SubmitTime: {}\n", maui_date(job.submitted));
  if (job.started) fmt::print("StartTime: {}\n", maui_date(*job.started));
  fmt::print("Total Tasks: {}\nRequest: {}\n", request.slots(), job.resources);
  if (!job.hosts.empty()) {
    fmt::print("Allocated Nodes:\n");
    for (const ExecHost& host : job.hosts) fmt::print("[{}:{}]", host.name, host.slots);
    fmt::print("\n");
  }
  if (job.priority) fmt::print("StartPriority:  {:.0f}\n", *job.priority);
  if (job.exit_status) fmt::print("Exit status: {}\n", *job.exit_status);
  fmt::print("\n{}\n", job.comment);
  for (const auto& [label, names] :
       {std::pair("Nodes", &explanation.nodes), {"Jobs in the way", &explanation.jobs}}) {
    if (!names->empty())
      fmt::print("{}: {}\n", label,
                 line.has("verbose") ? fmt::to_string(fmt::join(*names, " ")) : listed(*names));
  }
  if (!job.started) fmt::print("{}\n", start_note(explanation));
  return 0;
}

}  // namespace berth::cli
