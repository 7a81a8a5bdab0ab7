#include "base/text.hpp"
#include "cli/common/commands.hpp"
#include "cli/common/job_actions.hpp"
#include "queue/engines/open_engine.hpp"

namespace berth::cli {

int qrun(const Arguments& arguments) {
  const CommandLine line =
      parse({.synopsis = "qrun [-H HOSTS] JOB...",
             .summary = "Start jobs now, whatever their priority, holds and limits. They are placed by the\n"
                        "scheduler's own rule, and never on slots that are in use.",
             .example = "qrun 17",
             .options = {{"hosts,H", "A+B", "use no other hosts"},
                         {"asynchronous,a", nullptr, "no effect: qrun never waits"}},
             .fewest_operands = 1,
             .most_operands = any_number},
            arguments);
  std::vector<std::string> hosts;
  if (const auto list = line.value("hosts")) {
    for (const std::string_view host : split(*list, '+')) hosts.emplace_back(host);
  }
  constexpr std::string_view remedy = "Raise the job's priority instead.";
  const auto engine = open_embedded_engine({"qrun", remedy, remedy});
  return for_each_operand("qrun", line.operands, [&](const std::string& id) { engine->run(id, hosts); });
}

}  // namespace berth::cli
