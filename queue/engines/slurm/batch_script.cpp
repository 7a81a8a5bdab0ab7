#include "queue/engines/slurm/batch_script.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/stat.h>

#include "base/text.hpp"
#include "managers/slurm/client.hpp"
#include "maui_policy/resource_list.hpp"
#include "queue/engines/embedded/records.hpp"
#include "queue/engines/slurm/geometry.hpp"
#include "queue/engines/slurm/stream_files.hpp"
#include "queue/wrapped_script.hpp"

namespace berth::slurm {
namespace {

void fill_in_start(Job& job) {
  const auto number = [](const char* name) { return parse_integer(variable(name).value_or("")); };
  const std::vector<NodeTasks> allocation = own_allocation();
  if (allocation.empty()) throw Error("only Slurm can start this command.");
  job.key = job_key(number("SLURM_ARRAY_JOB_ID").value_or(number("SLURM_JOB_ID").value()),
                    number("SLURM_ARRAY_TASK_ID"));
  job.id = job_id(job.key);
  job.name = variable("SLURM_JOB_NAME").value_or(job.name);
  job.queue = variable("SLURM_JOB_PARTITION").value_or(job.queue);
  std::vector<Slots> given;
  given.reserve(allocation.size());
  for (const NodeTasks& host : allocation) given.push_back(host.tasks);
  const Request request = parse_resource_list(job.resources);
  if (request.is_select) {
    for (const auto [slots, ranks] : used_shares(given, request)) {
      job.hosts.push_back({.name = allocation[job.hosts.size()].node,
                           .slots = slots,
                           .consumables = {{resource::ranks, ranks}}});
    }
    return;
  }
  for (const Slots slots : used_slots(given, request))
    job.hosts.push_back({allocation[job.hosts.size()].node, slots});
}

bool is_slurms_variable(std::string_view name) { return name.starts_with("SLURM"); }

// Takes out the variables that were meant only for sbatch, and corrects the task counts, so that srun starts
// a task for each slot that the job asked for.
void correct_slurm_variables(Environment& environment, const Job& job) {
  for (const char* const name : {"SLURM_TIME_FORMAT", "SLURM_BITSTR_LEN"}) environment.erase(name);
  if (environment["SLURM_NTASKS"] == environment["PBS_NP"]) return;
  std::vector<Slots> counts;
  counts.reserve(job.hosts.size());
  for (const ExecHost& host : job.hosts) counts.push_back(host.slots);
  environment["SLURM_NTASKS"] = environment["SLURM_NPROCS"] = environment["PBS_NP"];
  environment["SLURM_TASKS_PER_NODE"] = fmt::format("{}", fmt::join(counts, ","));
  environment.erase("SLURM_NTASKS_PER_NODE");
}

}  // namespace

std::string job_id(JobKey key, bool whole_array) {
  return short_id(key) + (whole_array ? "[]" : "") + ".slurm";
}

std::string batch_script(const Job& job, JobSpec spec) {
  std::string script = std::exchange(spec.script, {});
  return wrapper_text("batch", {{{"job", job}, {"spec", spec}}, std::move(script)});
}

void run_batch_script(const std::filesystem::path& file) {
  WrappedScript wrapped = read_wrapper(file);
  auto job = wrapped.job_data.at("job").get<Job>();
  auto spec = wrapped.job_data.at("spec").get<JobSpec>();
  spec.script = std::move(wrapped.script);
  fill_in_start(job);

  Environment environment =
      wrapped_job_environment(job, spec,
                              {Manager::slurm, variable("SLURM_JOB_ID").value(),
                               variable("SLURMD_NODENAME").value_or(host_name()), is_slurms_variable});
  correct_slurm_variables(environment, job);
  environment["PBS_SERVER"] = environment["PBS_O_SERVER"] = "slurm";

  ::umask(spec.umask);
  rename_stream_files(job, spec, environment);
  exec_job_script(job, spec, environment);
}

}  // namespace berth::slurm
