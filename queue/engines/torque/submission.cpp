#include "queue/engines/torque/submission.hpp"

#include <fcntl.h>
#include <fmt/chrono.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "base/fd.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "maui_policy/explain.hpp"
#include "maui_policy/resource_list.hpp"
#include "nodeagent/adapter.hpp"
#include "queue/cluster_engine.hpp"
#include "queue/engines/embedded/records.hpp"
#include "queue/engines/torque/snapshot.hpp"
#include "queue/select_as_nodes.hpp"
#include "queue/wrapped_script.hpp"

namespace berth::torque {
namespace {

struct QsubCommand {
  std::vector<std::string> words;

  void add(std::string_view option, const auto& value) {
    words.insert(words.end(), {std::string(option), fmt::format("{}", value)});
  }
};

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
  // The scheduler reads these variables, because Torque has no such resource.
  if (!std::exchange(request.shares_contexts, true)) {
    std::vector<std::string> variables;
    for (const AdapterFamily& family : adapter_families())
      variables.push_back(fmt::format("{}=0", family.sharing_variable));
    qsub.add("-v", fmt::to_string(fmt::join(variables, ",")));
  }
  if (request.access == Access::single_job) {
    qsub.words.emplace_back("-n");
    request.access = Access::shared;
  }
  const TorqueRequest asked = for_torque(request);
  for (const std::string& resource : asked.resources) qsub.add("-l", resource);
  if (!asked.extensions.empty()) qsub.add("-W", "x=" + asked.extensions);
}

// What the user has not asked for is left to Torque's defaults.
void add_attributes(QsubCommand& qsub, const Job& job, const JobSpec& spec) {
  const JobAttributes& given = spec.attributes;
  qsub.add("-N", job.name);
  qsub.add("-d", spec.directory);
  qsub.add("-W", fmt::format("umask=0{:03o}", spec.umask));
  if (given.queue) qsub.add("-q", job.queue);
  if (!spec.array.empty()) qsub.add("-t", spec.array);
  if (!job.account_or_project().empty()) qsub.add("-A", job.account_or_project());
  if (!job.holds.empty()) qsub.words.emplace_back("-h");
  if (job.not_before)
    qsub.add("-a",
             fmt::format("{:%Y%m%d%H%M.%S}", fmt::localtime(job.not_before->time_since_epoch().count())));
  if (given.user_priority) qsub.add("-p", job.user_priority);
  if (given.rerunnable) qsub.add("-r", job.rerunnable ? "y" : "n");
  if (given.mail_points) qsub.add("-m", job.mail_points.empty() ? "n" : job.mail_points);
  if (given.mail_users) qsub.add("-M", job.mail_users);
  if (given.depend) qsub.add("-W", "depend=" + *given.depend);
  if (job.group != group_name(::getegid())) qsub.add("-W", "group_list=" + job.group);
}

// Torque ends the files of an array's members in "-INDEX", and reads a path much as a shell would.
bool torque_can_name_files(const JobSpec& spec) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view("/._-+").find(static_cast<char>(c)) != std::string_view::npos;
  };
  return !spec.is_pbs_pro_array && std::ranges::all_of(spec.attributes.output_path.value(), is_plain) &&
         std::ranges::all_of(spec.attributes.error_path.value(), is_plain);
}

void add_streams(QsubCommand& qsub, const Job& job, const JobSpec& spec, bool is_direct) {
  qsub.add("-o", is_direct ? "/dev/null" : spec.attributes.output_path.value());
  qsub.add("-e", is_direct ? "/dev/null" : spec.attributes.error_path.value());
  qsub.add("-j", to_string(job.join));
}

// The job's hosts in Torque's order, each with only the slots and GPUs that the job has there.
Cluster own_allocation(const std::filesystem::path& node_file) {
  const std::string slots = read_file(node_file);
  // It has a line such as "n1-gpu0" for each GPU.
  const std::filesystem::path gpu_file = variable("PBS_GPUFILE").value_or("");
  const std::string gpus = std::filesystem::exists(gpu_file) ? read_file(gpu_file) : "";
  Cluster hosts;
  std::map<std::string_view, NodeIndex> index_of_host;
  for (const std::string_view name : words(slots)) {
    const auto [entry, is_new] = index_of_host.emplace(name, hosts.size());
    if (is_new) hosts.push_back({.name = std::string(name), .cores = {}});
    hosts[entry->second].cores += Slots{1};
  }
  for (const std::string_view gpu : words(gpus)) {
    if (const auto host = index_of_host.find(gpu.substr(0, gpu.rfind("-gpu"))); host != index_of_host.end())
      hosts[host->second].consumables.add(resource::gpus, 1);
  }
  return hosts;
}

void add_properties(const SiteFile& site, Cluster& hosts) {
  const NodeNames names(hosts);
  for (const Status& node : Client(site).nodes()) {
    if (const auto host = names.find(node.name)) hosts[*host].properties = read_node(node).node.properties;
  }
}

void fill_in_start(const SiteFile& site, Job& job) {
  job.id = variable("PBS_JOBID").value_or("");
  const auto id = parse_job_id(job.id);
  const auto node_file = variable("PBS_NODEFILE");
  if (!id || !node_file) throw Error("only Torque can start this command.");
  job.key = id->key;
  job.queue = variable("PBS_QUEUE").value_or(job.queue);
  Cluster allocation = own_allocation(*node_file);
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

void open_stream_files(const Job& job, const JobSpec& spec, const Environment& environment) {
  const auto open_stream = [&](char stream) {
    const auto& pattern = stream == 'o' ? spec.attributes.output_path : spec.attributes.error_path;
    return open_file(stream_path(pattern.value(), stream, stream_names(job), environment),
                     O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_NOCTTY, 0666);
  };
  const Fd output = open_stream(job.join == Join::into_error ? 'e' : 'o');
  const Fd errors = job.join == Join::none ? open_stream('e') : Fd();
  if (::dup2(output.get(), STDOUT_FILENO) < 0 || ::dup2((errors ? errors : output).get(), STDERR_FILENO) < 0)
    throw_errno("redirect the job's output");
}

}  // namespace

std::string submit_job(const SiteFile& site, const JobSpec& spec, OutputDelivery delivery) {
  if (spec.lsf) throw unsupported_on(site.manager, "bsub", "Use qsub.");
  Job job = new_job(0, false, spec, seconds_now());
  apply(spec.attributes, job);
  const bool is_direct = delivery == OutputDelivery::direct || !torque_can_name_files(spec);
  QsubCommand qsub{{site.command("qsub")}};
  add_request(qsub, request_for_torque(site, parse_resource_list(job.resources)));
  add_attributes(qsub, job, spec);
  add_streams(qsub, job, spec, is_direct);

  JobSpec rest = spec;
  std::string script = std::exchange(rest.script, {});
  const Json job_data = {{"job", job}, {"spec", rest}, {"direct", is_direct}, {"prefix", site.prefix}};
  const CommandResult said =
      run_to_end({qsub.words}, wrapper_text("torque-batch", {job_data, std::move(script)}));
  if (said.exit.failed()) throw Error(trim(said.errors));
  // A submit filter may have something to tell the user.
  fmt::print(stderr, "{}", said.errors);
  return std::string(trim(said.output));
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
