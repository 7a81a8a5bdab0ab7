#include "base/text.hpp"
#include "cli/common/commands.hpp"
#include "cli/common/job_actions.hpp"
#include "queue/engines/open_engine.hpp"

namespace berth::cli {

int qdel(const Arguments& arguments) {
  const CommandLine line =
      parse({.synopsis = "qdel [OPTION...] JOB...|all",
             .summary = "Delete jobs. A running job's processes get SIGTERM, and SIGKILL after a delay.",
             .example = "qdel 17",
             .options = {members_option,
                         {"delay,W", "SECONDS", "the time between SIGTERM and SIGKILL; by default 2"}},
             .fewest_operands = 1,
             .most_operands = any_number},
            arguments);
  const auto delay = line.value("delay");
  const Seconds grace = delay ? parse_duration(*delay, "-W") : usual_grace;
  const auto engine = open_job_control();
  return for_each_operand("qdel", line.operands, [&](const std::string& id) {
    if (same_ignoring_case(id, "all") && !line.has("array")) {
      cancel_all(*engine, grace);
    } else {
      engine->cancel(selection(id, line), grace);
    }
  });
}

}  // namespace berth::cli
