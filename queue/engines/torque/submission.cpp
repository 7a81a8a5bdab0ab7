#include "queue/engines/torque/submission.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "maui_policy/explain.hpp"
#include "maui_policy/resource_list.hpp"
#include "queue/cluster_engine.hpp"
#include "queue/engines/embedded/records.hpp"
#include "queue/engines/torque/snapshot.hpp"
#include "queue/pbs_qsub.hpp"
#include "queue/select_as_nodes.hpp"
#include "queue/wrapped_script.hpp"

namespace berth::torque {
namespace {

// Torque would take the job, and leave it waiting for ever.
void refuse_if_impossible(const Request& request, const Site& local) {
  const Decision decision = decide(request, local.cluster, local.policy.placement);
  if (decision.outcome == Outcome::never)
    throw PbsError(PbsCode::impossible, decision.reason, decision.suggestion);
}

Request request_for_torque(const SiteFile& site, const Request& request) {
  if (!request.is_select) return request;
  Request translated = select_as_nodes(request);
  Snapshot only_nodes;
  for (const Status& node : Client(site).nodes()) only_nodes.nodes.push_back(read_node(node));
  const Site local = site_of(only_nodes, sources_of(site));
  // The first refusal is in the user's own terms. The translation can still fail, since it rounds memory up.
  refuse_if_impossible(request, local);
  refuse_if_impossible(translated, local);
  return translated;
}

void add_request(QsubCommand& qsub, Request request) {
  if (!std::exchange(request.shares_contexts, true)) qsub.turn_sharing_off();
  if (request.access == Access::single_job) {
    qsub.words.emplace_back("-n");
    request.access = Access::shared;
  }
  const TorqueRequest asked = for_torque(request);
  for (const std::string& resource : asked.resources) qsub.add("-l", resource);
  if (!asked.extensions.empty()) qsub.add("-W", "x=" + asked.extensions);
}

void add_gpus(Cluster& hosts) {
  // It has a line such as "n1-gpu0" for each GPU.
  const std::filesystem::path gpu_file = variable("PBS_GPUFILE").value_or("");
  const std::string gpus = std::filesystem::exists(gpu_file) ? read_file(gpu_file) : "";
  const NodeNames names(hosts);
  for (const std::string_view gpu : words(gpus)) {
    if (const auto host = names.find(gpu.substr(0, gpu.rfind("-gpu"))))
      hosts[*host].consumables.add(resource::gpus, 1);
  }
}

void add_properties(const SiteFile& site, Cluster& hosts) {
  const NodeNames names(hosts);
  for (const Status& node : Client(site).nodes()) {
    if (const auto host = names.find(node.name)) hosts[*host].properties = read_node(node).node.properties;
  }
}

void fill_in_start(const SiteFile& site, Job& job) {
  Cluster allocation = read_pbs_start(job);
  add_gpus(allocation);
  if (const Request request = parse_resource_list(job.resources);
      request.is_select && request.parts.size() > 1) {
    add_properties(site, allocation);
    job.hosts = hosts_with_ranks(request, allocation);
    return;
  }
  for (const Node& host : allocation) job.hosts.push_back({host.name, host.cores});
}

// TM needs some of these, and qalter may have changed others.
bool is_torques_variable(std::string_view name) {
  constexpr auto names = std::to_array<std::string_view>(
      {"HOSTNAME", "PBS_GPUFILE", "PBS_JOBCOOKIE", "PBS_JOBNAME", "PBS_MICFILE", "PBS_MOMPORT", "PBS_NP",
       "PBS_O_SERVER", "PBS_SERVER", "PBS_VERSION", "PBS_WALLTIME"});
  return std::ranges::count(names, name) > 0;
}

}  // namespace

std::string submit_job(const SiteFile& site, const JobSpec& spec, OutputDelivery delivery) {
  if (spec.lsf) throw unsupported_on(site.manager, "bsub", "Use qsub.");
  Job job = new_job(0, false, spec, seconds_now());
  apply(spec.attributes, job);
  // Torque ends the files of an array's members in "-INDEX".
  const bool is_direct =
      delivery == OutputDelivery::direct || spec.is_pbs_pro_array || !has_plain_stream_paths(spec);
  QsubCommand qsub{{site.command("qsub")}};
  add_request(qsub, request_for_torque(site, parse_resource_list(job.resources)));
  qsub.add_common_attributes(job, spec);
  qsub.add("-d", spec.directory);
  if (!spec.array.empty()) qsub.add("-t", spec.array);
  if (!job.account_or_project().empty()) qsub.add("-A", job.account_or_project());
  // pbs_mom expands $PBS_JOBID when it delivers the file.
  is_direct ? qsub.add_message_file(job, spec, "$PBS_JOBID.OU") : qsub.add_streams(job, spec);

  JobSpec rest = spec;
  std::string script = std::exchange(rest.script, {});
  const Json job_data = {{"job", job}, {"spec", rest}, {"direct", is_direct}, {"prefix", site.prefix}};
  return qsub.submit(wrapper_text("torque-batch", {job_data, std::move(script)}));
}

void run_batch_script(const std::filesystem::path& file) {
  WrappedScript wrapped = read_wrapper(file);
  auto job = wrapped.job_data.at("job").get<Job>();
  auto spec = wrapped.job_data.at("spec").get<JobSpec>();
  spec.script = std::move(wrapped.script);
  fill_in_start({.manager = Manager::torque, .prefix = wrapped.job_data.at("prefix").get<std::string>()},
                job);
  const Environment environment =
      wrapped_job_environment(job, spec, {Manager::torque, job.id, host_name(), is_torques_variable});
  ::umask(spec.umask);
  if (wrapped.job_data.at("direct").get<bool>()) open_stream_files(job, spec, environment);
  exec_job_script(job, spec, environment);
}

}  // namespace berth::torque
