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
#include "queue/starter/starter.hpp"

namespace berth::cli {
namespace {

constexpr std::string_view summary = "The embedded queue's own processes. `berth up` and qsub start them.";

int server(const Arguments& arguments) {
  parse({.synopsis = "berth queue server", .summary = summary, .example = "berth up"}, arguments);
  embedded::run_server({berth_home()}, inherited_socket(embedded::parent_descriptor, "`berth up`"));
  return 0;
}

int starter(const Arguments& arguments) {
  const CommandLine line = parse(
      {.synopsis = "berth queue starter [--cgroup DIRECTORY]",
       .summary =
           "Run the queue that all of this machine's users share, until its server ends. It needs root.\n"
           "The service berth-queue runs this.",
       .example = "berth setup local",
       .options = {{"cgroup", "DIRECTORY", "the cgroup, of version 2, below which the jobs get theirs"}}},
      arguments);
  embedded::run_starter(read_site_file(system_site_file), line.value("cgroup").value_or(""));
  throw Error("the shared queue's server has ended.");
}

int shared_server(const Arguments& arguments) {
  const CommandLine line = parse({.synopsis = "berth queue shared-server cgroups|no-cgroups",
                                  .summary = "Serve the shared queue, for `berth queue starter`.",
                                  .example = "berth setup local",
                                  .fewest_operands = 1,
                                  .most_operands = 1},
                                 arguments);
  Fd starter = inherited_socket(embedded::parent_descriptor, "`berth queue starter`");
  embedded::run_shared_server(embedded::home_of(read_site_file(system_site_file)),
                              {std::move(starter), line.operands.front() == "cgroups"});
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
  static constexpr std::array<Subcommand, 8> processes = {{{"server", server},
                                                           {"starter", starter},
                                                           {"shared-server", shared_server},
                                                           {"shepherd", shepherd},
                                                           {"batch", batch},
                                                           {"torque-batch", torque_batch},
                                                           {"openpbs-batch", openpbs_batch},
                                                           {"torque-calls", torque_calls}}};
  return dispatch({.synopsis = "berth queue PROCESS", .summary = summary, .example = "berth up"}, processes,
                  arguments);
}

}  // namespace berth::cli
