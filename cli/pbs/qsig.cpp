#include <csignal>

#include "base/signals.hpp"
#include "base/text.hpp"
#include "cli/common/commands.hpp"
#include "cli/common/job_actions.hpp"
#include "queue/engines/open_engine.hpp"
#include "queue/pbs_error.hpp"

namespace berth::cli {
namespace {

int parse_signal(std::string_view text) {
  std::string name = upper_case(text);
  if (name.starts_with("SIG")) name.erase(0, 3);
  if (name == "SUSPEND") return SIGSTOP;
  if (name == "RESUME") return SIGCONT;
  if (name == "NULL") return 0;
  if (const auto number = signal_number(text)) return *number;
  throw PbsError(PbsCode::unknown_signal, "Unknown/illegal signal name " + quote(text),
                 "`kill -l` lists the signals.");
}

}  // namespace

int qsig(const Arguments& arguments) {
  const CommandLine line =
      parse({.synopsis = "qsig [-s SIGNAL] JOB...",
             .summary = "Send a signal to every process of running jobs. A suspended job keeps its slots.",
             .example = "qsig -s USR1 17",
             .options = {{"signal,s", "SIGNAL", "a name, a number, suspend or resume; by default TERM"},
                         {"asynchronous,a", nullptr, "no effect: qsig never waits"}},
             .fewest_operands = 1,
             .most_operands = any_number},
            arguments);
  const int number = parse_signal(line.value("signal").value_or("TERM"));
  const auto engine = open_job_control();
  return for_each_operand("qsig", line.operands, [&](const std::string& id) { engine->signal(id, number); });
}

}  // namespace berth::cli
