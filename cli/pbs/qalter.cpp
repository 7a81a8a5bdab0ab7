#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/common/commands.hpp"
#include "cli/common/job_actions.hpp"
#include "cli/pbs/attribute_options.hpp"
#include "cli/pbs/job_options.hpp"
#include "queue/engines/open_engine.hpp"
#include "queue/job_environment.hpp"

namespace berth::cli {
namespace {

// Only the queue knows a job's variables. To check a new output path, qalter assumes those of a job that was
// submitted from here without -v.
StreamContext assumed_context() {
  const std::filesystem::path directory = std::filesystem::current_path();
  return {directory, environment_before_start(
                         {.environment = JobOptions("", current_environment(), directory).job_variables()})};
}

}  // namespace

int qalter(const Arguments& arguments) {
  const CommandLine line = parse(
      {.synopsis = "qalter OPTION... JOB...",
       .summary =
           "Change jobs. The options are qsub's. A job that runs can have its walltime, name, priority\n"
           "and holds changed.",
       .example = "qalter -l walltime=4:00:00 17",
       .options = attribute_options(
           {{"holds,h", "LETTERS", "the holds that it is to have: u, o, s, or n for none"},
            {"array,t", "RANGE|%N", "change only these members of an array; %N lets N of them run at once"}}),
       .fewest_operands = 1,
       .most_operands = any_number},
      arguments);
  AttributeOptions options;
  for (const auto& [option, value] : line.options) options.apply(option, value);
  if (options.umask()) throw Error("a change of umask is not supported.");
  if (options.blocks()) throw Error("-W block is only for qsub.", "Use berth wait.");
  JobAttributes changes = options.finish(current_environment(), assumed_context());
  if (const auto holds = line.value("holds")) changes.holds = parse_holds(*holds);
  const std::string members = line.value("array").value_or("");
  const auto range_and_limit = split(members, '%');
  if (range_and_limit.size() > 1)
    changes.slot_limit = parse_count(members.substr(members.find('%') + 1), "the slot limit");

  const auto engine = open_job_control();
  return for_each_operand("qalter", line.operands, [&](const std::string& id) {
    engine->alter({id, std::string(range_and_limit.front())}, changes);
  });
}

}  // namespace berth::cli
