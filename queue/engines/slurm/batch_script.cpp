#include "queue/engines/slurm/batch_script.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <boost/algorithm/hex.hpp>

#include "base/process.hpp"
#include "base/text.hpp"
#include "managers/grant_file.hpp"
#include "managers/slurm/client.hpp"
#include "maui_policy/resource_list.hpp"
#include "queue/engines/embedded/records.hpp"
#include "queue/engines/slurm/geometry.hpp"
#include "queue/engines/slurm/stream_files.hpp"
#include "queue/job_environment.hpp"

namespace berth::slurm {
namespace {

constexpr std::string_view job_data_mark = "\n#berth ";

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
  for (const Slots slots : used_slots(given, parse_resource_list(job.resources)))
    job.hosts.push_back({allocation[job.hosts.size()].node, slots});
}

// A directory that goes when the job does, if berth has made one. The site's own TMPDIR may outlast the job.
std::filesystem::path job_directory(const std::string& node) {
  const auto grant = own_grant("", node);
  return grant && std::filesystem::is_directory(grant->tempdir) ? grant->tempdir
                                                                : std::filesystem::temp_directory_path();
}

// Gives the job its own SLURM variables, in place of any that qsub -V has copied from another job. It also
// corrects the task counts, so that srun starts as many tasks as mpirun would.
void take_slurm_variables(Environment& environment, const Job& job) {
  std::erase_if(environment, [](const auto& entry) { return entry.first.starts_with("SLURM"); });
  for (const auto& [name, value] : current_environment()) {
    if (name.starts_with("SLURM") || name == cuda_variable || name == rocm_variable)
      environment[name] = value;
    environment.emplace(name, value);
  }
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
  const std::string script = std::exchange(spec.script, {});
  return fmt::format("#!/bin/sh\nexec {} queue batch \"$0\"{}{}\n{}", shell_word(berth_program().native()),
                     job_data_mark, boost::algorithm::hex(encode({{"job", job}, {"spec", spec}})), script);
}

void run_batch_script(const std::filesystem::path& file) {
  const std::string text = read_file(file, longest_message);
  const auto mark = text.find(job_data_mark);
  if (mark == std::string::npos) throw Error(quote(file.native()) + " was not written by qsub.");
  const auto start = mark + job_data_mark.size();
  const auto end = text.find('\n', start);
  const Json job_data = decode(boost::algorithm::unhex(text.substr(start, end - start)));
  auto job = job_data.at("job").get<Job>();
  auto spec = job_data.at("spec").get<JobSpec>();
  spec.script = text.substr(end + 1);
  fill_in_start(job);

  const std::string node = variable("SLURMD_NODENAME").value_or(host_name());
  std::string node_file = job_directory(node) / ".nodes.XXXXXX";
  write_all(Fd(::mkstemp(node_file.data())).get(), node_file_text(job), node_file);
  Environment environment = job_environment(job, spec, node_file);
  // The TaskProlog has decided whether the job keeps the site's TMPDIR. One that qsub -V has copied does not
  // count.
  environment.erase("TMPDIR");
  if (const auto kept = variable(kept_tmpdir_variable)) environment["TMPDIR"] = *kept;
  const EnvironmentChange change = task_environment({.manager = Manager::slurm, .state = this_site().state},
                                                    variable("SLURM_JOB_ID").value(), node, environment);
  take_slurm_variables(environment, job);
  change.apply_to(environment);
  if (!change.notice.empty()) report("berth", change.notice);
  environment["PBS_SERVER"] = environment["PBS_O_SERVER"] = "slurm";

  ::umask(spec.umask);
  rename_stream_files(job, spec, environment);
  if (::chdir(spec.directory.c_str()) != 0) throw_errno("enter " + spec.directory);
  replace_environment(environment);
  // The script is not written to TMPDIR, which may be mounted noexec.
  replace_process(job_command(job, spec, unnamed_file(spec.script)));
}

}  // namespace berth::slurm
