#include <array>

#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/commands.hpp"
#include "queue/engines/embedded/server.hpp"
#include "queue/engines/embedded/shepherd.hpp"
#include "queue/engines/slurm/batch_script.hpp"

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

}  // namespace

int queue(const Arguments& arguments) {
  static constexpr std::array<Subcommand, 3> processes = {
      {{"server", server}, {"shepherd", shepherd}, {"batch", batch}}};
  return dispatch(
      {.synopsis = "berth queue server|shepherd|batch", .summary = summary, .example = "berth up"}, processes,
      arguments);
}

}  // namespace berth::cli
