#include "queue/engines/openpbs/submission.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "base/text.hpp"
#include "managers/openpbs/client.hpp"
#include "maui_policy/resource_list.hpp"
#include "nodeagent/grant_environment.hpp"
#include "queue/cluster_engine.hpp"
#include "queue/engines/embedded/records.hpp"
#include "queue/engines/openpbs/chunks.hpp"
#include "queue/engines/openpbs/listings.hpp"
#include "queue/pbs_qsub.hpp"
#include "queue/wrapped_script.hpp"

namespace berth::openpbs {
namespace {

// The chunks take the place of these resources.
constexpr auto chunk_resources = std::to_array<std::string_view>(
    {"nodes", "procs", "select", "place", "mem", "nmatchpolicy", "naccesspolicy", "sharedcontexts"});
// OpenPBS has these under the same names.
constexpr auto common_resources =
    std::to_array<std::string_view>({"walltime", "cput", "pcput", "pmem", "vmem", "pvmem", "file"});

void add_request(QsubCommand& qsub, const Request& request, const Environment& environment,
                 const SiteFile& site) {
  if (request.access == Access::single_user)
    throw unsupported_on(site.manager, "naccesspolicy=singleuser", "Use singlejob.");
  const std::string list = to_resource_list(request);
  for (const std::string_view item : split(list, ',')) {
    const std::string_view name = split_assignment(item).name;
    if (std::ranges::count(common_resources, name) > 0) {
      qsub.add("-l", item);
    } else if (std::ranges::count(chunk_resources, name) == 0) {
      throw unsupported_on(site.manager, fmt::format("{}=", name),
                           "Ask for the site's own resources in select=.");
    }
  }
  const Cluster cluster = read_cluster(Client(site).vnodes());
  const Chunks chunks = chunks_for(request, cluster, read_site(sources_of(site), cluster).policy.placement);
  qsub.add("-l", "select=" + chunks.select);
  if (!chunks.place.empty()) qsub.add("-l", "place=" + chunks.place);
  if (!request.shares_contexts || sharing_is_off(environment)) qsub.turn_sharing_off();
}

// OpenPBS's arrays are ranges with a step.
std::string range_of(const std::string& array) {
  const auto [indices, slot_limit] = parse_array_request(array);
  const ArrayIndex step = indices.size() > 1 ? indices[1] - indices[0] : 0;
  const auto is_off_step = [step](ArrayIndex before, ArrayIndex next) { return next - before != step; };
  if (step == 0 || std::ranges::adjacent_find(indices, is_off_step) != indices.end())
    throw unsupported_on(Manager::openpbs, "the array " + quote(array),
                         "Give two or more indices with equal steps.");
  return fmt::format("{}-{}:{}{}", indices.front(), indices.back(), step,
                     slot_limit ? fmt::format("%{}", *slot_limit) : "");
}

// Returns false, having added nothing, if OpenPBS would give the files other names than Torque. It ends those
// of an array's members in ".INDEX", and names a file in any directory but the current one by the job's id.
bool try_to_name_files(QsubCommand& qsub, const Job& job, const JobSpec& spec) {
  if ((!spec.array.empty() && !spec.is_pbs_pro_array) || !has_plain_stream_paths(spec)) return false;
  const std::string current_directory = std::filesystem::current_path() / "";
  QsubCommand named = qsub;
  for (const auto& [option, path] : {std::pair("-o", spec.attributes.output_path.value()),
                                     std::pair("-e", spec.attributes.error_path.value())}) {
    if (path == current_directory) continue;
    if (path.ends_with('/') || !spec.array.empty()) return false;
    named.add(option, path);
  }
  named.add("-j", to_string(job.join));
  qsub = std::move(named);
  return true;
}

// TM needs some of these, and qalter may have changed others.
bool is_openpbs_variable(std::string_view name) {
  constexpr auto names =
      std::to_array<std::string_view>({"HOSTNAME", "PBS_CONF_FILE", "PBS_JOBCOOKIE", "PBS_JOBDIR",
                                       "PBS_JOBNAME", "PBS_MOMPORT", "PBS_SERVER"});
  return std::ranges::count(names, name) > 0;
}

}  // namespace

std::string submit_job(const SiteFile& site, const JobSpec& spec) {
  if (spec.lsf) throw unsupported_on(site.manager, "bsub", "Use qsub.");
  Job job = new_job(0, false, spec, seconds_now());
  apply(spec.attributes, job);
  // Without -f, qsub would leave a process behind that holds its output open.
  QsubCommand qsub{{site.command("qsub"), "-f"}};
  add_request(qsub, parse_resource_list(job.resources), spec.environment, site);
  qsub.add_common_attributes(job, spec);
  if (!job.account.empty()) qsub.add("-A", job.account);
  if (!job.project.empty()) qsub.add("-P", job.project);
  if (!spec.array.empty()) qsub.add("-J", range_of(spec.array));
  const bool is_direct = !try_to_name_files(qsub, job, spec);
  // Given a directory, OpenPBS names the file JOBID.OU. In the current directory it would use the name of the
  // job's own output file, and the "./" keeps it from recognising that directory.
  if (is_direct) qsub.add_message_file(job, spec, "./");
  JobSpec rest = spec;
  std::string script = std::exchange(rest.script, {});
  return qsub.submit(wrapper_text(
      "openpbs-batch", {{{"job", job}, {"spec", rest}, {"direct", is_direct}}, std::move(script)}));
}

void run_batch_script(const std::filesystem::path& file) {
  WrappedScript wrapped = read_wrapper(file);
  auto job = wrapped.job_data.at("job").get<Job>();
  auto spec = wrapped.job_data.at("spec").get<JobSpec>();
  spec.script = std::move(wrapped.script);
  for (const Node& host : read_pbs_start(job))
    job.hosts.push_back(
        {.name = host.name, .slots = host.cores, .consumables = {{resource::ranks, host.cores.count}}});
  // OpenPBS has set this for the chunks, which the user may not have asked for.
  ::unsetenv("OMP_NUM_THREADS");
  const Environment environment =
      wrapped_job_environment(job, spec, {Manager::openpbs, job.id, host_name(), is_openpbs_variable});
  ::umask(spec.umask);
  if (wrapped.job_data.at("direct").get<bool>()) open_stream_files(job, spec, environment);
  exec_job_script(job, spec, environment);
}

}  // namespace berth::openpbs
