#include <array>

#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/common/commands.hpp"
#include "queue/engines/openpbs/submission.hpp"
#include "queue/engines/slurm/batch_script.hpp"
#include "queue/engines/torque/submission.hpp"
#include "queue/sched/server_calls.hpp"
#include "queue/server/server.hpp"
#include "queue/server/shepherd.hpp"

namespace berth::cli {
namespace {

constexpr std::string_view summary = "The embedded queue's own processes. `berth up` and qsub start them.";

int server(const Arguments& arguments) {
  parse({.synopsis = "berth queue server", .summary = summary, .example = "berth up"}, arguments);
  embedded::run_server({berth_home()}, inherited_socket(embedded::starter_descriptor, "`berth up`"));
  return 0;
}

int shepherd(const Arguments& arguments) {
  const CommandLine line = parse({.synopsis = "berth queue shepherd JOB",
                                  .summary = summary,
                                  .example = "qsub job.sh",
                                  .fewest_operands = 1,
                                  .most_operands = 1},
                                 arguments);
  const auto job = parse_job_id(line.operands.front());
  if (!job) throw Error(quote(line.operands.front()) + " is not a job's id.");
  embedded::run_shepherd({berth_home()}, job->key);
  return 0;
}

int batch(const Arguments& arguments) {
  const CommandLine line = parse({.synopsis = "berth queue batch SCRIPT",
                                  .summary = "Become the job whose script qsub has given to Slurm.",
                                  .example = "qsub job.sh",
                                  .fewest_operands = 1,
                                  .most_operands = 1},
                                 arguments);
  slurm::run_batch_script(line.operands.front());
}

int torque_batch(const Arguments& arguments) {
  const CommandLine line = parse({.synopsis = "berth queue torque-batch SCRIPT",
                                  .summary = "Become the job whose script berth's qsub has given to Torque.",
                                  .example = "qsub -l select=2:ncpus=8 job.sh",
                                  .fewest_operands = 1,
                                  .most_operands = 1},
                                 arguments);
  torque::run_batch_script(line.operands.front());
}

int openpbs_batch(const Arguments& arguments) {
  const CommandLine line = parse({.synopsis = "berth queue openpbs-batch SCRIPT",
                                  .summary = "Become the job whose script berth's qsub has given to OpenPBS.",
                                  .example = "qsub -t 1-4 job.sh",
                                  .fewest_operands = 1,
                                  .most_operands = 1},
                                 arguments);
  openpbs::run_batch_script(line.operands.front());
}

int torque_calls(const Arguments& arguments) {
  const CommandLine line =
      parse({.synopsis = "berth queue torque-calls TORQUE_PREFIX",
             .summary = "Make the calls to Torque's server that `berth sched` must not wait for.",
             .example = "berth sched",
             .fewest_operands = 1,
             .most_operands = 1},
            arguments);
  torque::serve_job_calls(line.operands.front());
  return 0;
}

}  // namespace

int queue(const Arguments& arguments) {
  static constexpr std::array<Subcommand, 6> processes = {{{"server", server},
                                                           {"shepherd", shepherd},
                                                           {"batch", batch},
                                                           {"torque-batch", torque_batch},
                                                           {"openpbs-batch", openpbs_batch},
                                                           {"torque-calls", torque_calls}}};
  return dispatch({.synopsis = "berth queue server|shepherd|batch|torque-batch|openpbs-batch|torque-calls",
                   .summary = summary,
                   .example = "berth up"},
                  processes, arguments);
}

}  // namespace berth::cli
