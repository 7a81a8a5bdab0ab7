#include <fmt/format.h>

#include "base/error.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "cli/common/commands.hpp"
#include "queue/engines/open_engine.hpp"

namespace berth::cli {
namespace {

std::string failure(const Job& job) {
  if (!job.exit_status || *job.exit_status < 0) return fmt::format("job {}: {}", job.id, job.comment);
  const int status = *job.exit_status;
  const Exit exit =
      status > exit_status::signal_base ? Exit{.signal = status - exit_status::signal_base} : Exit{status};
  return fmt::format("job {} {}.", job.id, describe(exit));
}

}  // namespace

int wait(const Arguments& arguments) {
  const CommandLine line =
      parse({.synopsis = "berth wait JOB...",
             .summary = "Wait until the jobs have ended. Exit 0 if all succeeded, and 1 if not.",
             .example = "berth wait \"$(qsub job.sh)\"",
             .fewest_operands = 1,
             .most_operands = any_number},
            arguments);
  const auto engine = open_engine();
  // An unknown job fails here, before any wait.
  for (const std::string& id : line.operands) engine->jobs({id});
  int status = 0;
  for (const std::string& id : line.operands) {
    const Job job = engine->wait_for(id);
    if (job.exit_status == 0) continue;
    report("berth", failure(job));
    status = 1;
  }
  return status;
}

}  // namespace berth::cli
