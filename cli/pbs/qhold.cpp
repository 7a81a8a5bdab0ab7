#include "cli/common/commands.hpp"
#include "cli/common/job_actions.hpp"
#include "cli/pbs/attribute_options.hpp"
#include "queue/engines/open_engine.hpp"

namespace berth::cli {
namespace {

int change_holds(std::string_view program, Usage usage, const Arguments& arguments,
                 void (JobControlEngine::*change)(const Selection&, const std::string&)) {
  usage.options = {{"holds,h", "LETTERS", "user (u), operator (o) or system (s) holds; by default u"},
                   members_option};
  usage.fewest_operands = 1;
  usage.most_operands = any_number;
  const CommandLine line = parse(usage, arguments);
  const std::string holds = parse_holds(line.value("holds").value_or("u"));
  const auto engine = open_job_control();
  return for_each_operand(program, line.operands,
                          [&](const std::string& id) { (*engine.*change)(selection(id, line), holds); });
}

}  // namespace

int qhold(const Arguments& arguments) {
  return change_holds(
      "qhold",
      {.synopsis = "qhold [OPTION...] JOB...",
       .summary =
           "Keep jobs from starting until qrls releases them. A job that is already running is not affected.",
       .example = "qhold 17"},
      arguments, &JobControlEngine::hold);
}

int qrls(const Arguments& arguments) {
  return change_holds(
      "qrls",
      {.synopsis = "qrls [OPTION...] JOB...", .summary = "Take holds off jobs.", .example = "qrls 17"},
      arguments, &JobControlEngine::release);
}

}  // namespace berth::cli
