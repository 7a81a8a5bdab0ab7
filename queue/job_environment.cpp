#include "queue/job_environment.hpp"

#include <fmt/ranges.h>

#include "base/text.hpp"
#include "maui_policy/resource_list.hpp"
#include "nodeagent/adapter.hpp"

namespace berth {
namespace {

void add_lsf_variables(Environment& environment, const Job& job) {
  std::vector<std::string> counts;
  counts.reserve(job.hosts.size());
  for (const ExecHost& host : job.hosts) counts.push_back(fmt::format("{} {}", host.name, host.slots));
  environment["LSB_JOBID"] = std::to_string(number_of(job.key));
  environment["LSB_JOBNAME"] = job.name;
  environment["LSB_QUEUE"] = job.queue;
  environment["LSB_HOSTS"] = fmt::to_string(fmt::join(words(node_file_text(job)), " "));
  environment["LSB_MCPU_HOSTS"] = fmt::to_string(fmt::join(counts, " "));
  environment["LSB_DJOB_NUMPROC"] = environment["PBS_NP"];
  environment["LSB_DJOB_HOSTFILE"] = environment["PBS_NODEFILE"];
  environment["LS_SUBCWD"] = job.directory;
}

// Under nodes= a host has a line in the node file for each slot, and under select= one for each of mpiprocs.
std::int64_t node_file_lines(const ExecHost& host, const Request& request) {
  if (!request.is_select) return host.slots.count;
  if (const std::int64_t ranks = host.consumables[resource::ranks]; ranks > 0 || request.parts.size() > 1)
    return ranks;
  const RequestPart& chunk = request.parts.front();
  return host.slots / chunk.slots_each() * chunk.mpiprocs.value_or(1);
}

template <class Value>
std::optional<Value> lesser(std::optional<Value> a, std::optional<Value> b) {
  return a && b ? std::min(a, b) : a ? a : b;
}

}  // namespace

std::vector<std::string> job_command(const Job& job, const JobSpec& spec,
                                     const std::filesystem::path& script) {
  const Request request = parse_resource_list(job.resources);
  std::vector<std::string> command;
  if (const auto space = lesser(request.vmem, request.pvmem))
    command.push_back(fmt::format("--as={}", *space));
  if (const auto time = lesser(request.cput, request.pcput))
    command.push_back(fmt::format("--cpu={}", time->count()));
  if (request.file) command.push_back(fmt::format("--fsize={}", *request.file));
  if (!command.empty()) {
    command.insert(command.begin(), "prlimit");
    command.emplace_back("--");
  }
  if (job.interactive) command.insert(command.begin(), {"setsid", "--ctty", "--"});
  if (!spec.shell.empty()) command.push_back(spec.shell);
  if (!spec.script.empty()) command.push_back(script);
  command.insert(command.end(), spec.arguments.begin(), spec.arguments.end());
  return command;
}

std::string node_file_text(const Job& job) {
  const Request request = parse_resource_list(job.resources);
  std::string text;
  for (const ExecHost& host : job.hosts) {
    for (std::int64_t lines = node_file_lines(host, request); lines > 0; --lines) text += host.name + '\n';
  }
  return text;
}

std::string gpu_file_text(const Job& job) {
  std::string text;
  for (const ExecHost& host : job.hosts) {
    for (const int gpu : host.gpus) text += fmt::format("{}-gpu{}\n", host.name, gpu);
  }
  return text;
}

std::filesystem::path gpu_file_beside(const std::filesystem::path& node_file) {
  return node_file.native() + ".gpus";
}

Environment job_environment(const Job& job, const JobSpec& spec, const std::filesystem::path& node_file) {
  const Request request = parse_resource_list(job.resources);
  Environment environment = spec.environment;
  environment["PBS_ENVIRONMENT"] = job.interactive ? "PBS_INTERACTIVE" : "PBS_BATCH";
  if (!job.interactive) environment["ENVIRONMENT"] = "BATCH";
  environment["PBS_JOBID"] = job.id;
  environment["PBS_JOBNAME"] = display_name(job);
  environment["PBS_QUEUE"] = environment["PBS_O_QUEUE"] = job.queue;
  environment["PBS_SERVER"] = environment["PBS_O_SERVER"] = host_name();
  environment["PBS_NODEFILE"] = node_file;
  environment["PBS_NP"] = std::to_string(request.slots().count);
  environment["PBS_NUM_NODES"] = std::to_string(job.hosts.size());
  // As in Torque, this echoes the request and not the placement.
  environment["PBS_NUM_PPN"] = std::to_string(request.parts.front().slots_each().count);
  environment["PBS_NODENUM"] = environment["PBS_VNODENUM"] = "0";
  environment["PBS_TASKNUM"] = "1";
  // A job that submits a job must not hand these on.
  for (const char* const name :
       {"PBS_WALLTIME", "PBS_ARRAYID", "PBS_ARRAY_INDEX", "PBS_ARRAY_ID", "PBS_GPUFILE", "LSF_PJL_TYPE"})
    environment.erase(name);
  if (const auto index = index_of(job.key)) {
    environment["PBS_ARRAYID"] = environment["PBS_ARRAY_INDEX"] = std::to_string(*index);
    environment["PBS_ARRAY_ID"] = fmt::format("{}[{}", number_of(job.key), job.id.substr(job.id.find(']')));
  }
  if (!gpu_file_text(job).empty()) environment["PBS_GPUFILE"] = gpu_file_beside(node_file);
  if (request.is_select) {
    const RequestPart& first = request.parts.front();
    environment["NCPUS"] = environment["OMP_NUM_THREADS"] =
        std::to_string(first.ompthreads.value_or(first.slots_each().count));
  }
  if (!job.mpi_type.empty()) environment["LSF_PJL_TYPE"] = job.mpi_type;
  for (const AdapterFamily& family : adapter_families()) {
    if (!request.shares_contexts) environment.emplace(family.sharing_variable, "0");
  }
  if (spec.lsf) add_lsf_variables(environment, job);
  if (request.walltime) environment["PBS_WALLTIME"] = std::to_string(request.walltime->count());
  environment["PWD"] = spec.directory;
  environment["BERTH_NODE"] = job.hosts.front().name;
  prepend_to_path(environment, "PATH", install_prefix() / "bin");
  return environment;
}

Environment environment_before_start(const JobSpec& spec) {
  Environment environment = spec.environment;
  const Job any_job{.resources = "walltime=1", .hosts = {{"node", Slots{1}}}};
  for (const auto& [name, value] : job_environment(any_job, {.lsf = spec.lsf}, {}))
    environment[name] = not_yet_known;
  return environment;
}

}  // namespace berth
