#include "queue/engines/slurm/submission.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <array>

#include "base/text.hpp"
#include "maui_policy/resource_list.hpp"
#include "queue/engines/slurm/stream_files.hpp"
#include "queue/pbs_error.hpp"

namespace berth::slurm {
namespace {

Error no_counterpart(std::string_view what, std::string_view remedy = {}) {
  return Error(fmt::format("{} is not supported on Slurm.", what), remedy);
}

std::string dependency_list(const std::string& text) {
  constexpr std::array events = {"after", "afterok", "afternotok", "afterany"};
  const DependList list = parse_depend_list(text);
  if (!list.before.empty() || list.announced > 0)
    throw no_counterpart("a dependency with before or on", "Give the later job one with after.");
  std::vector<std::string> parts;
  for (const Dependency& dependency : list.after) {
    const auto target = parse_job_id(dependency.target);
    if (!target)
      throw PbsError(PbsCode::bad_dependency, "Invalid Job Dependency: " + quote(dependency.target));
    if (dependency.count) throw no_counterpart("a dependency on a count of an array's members");
    parts.push_back(
        fmt::format("{}:{}", events.at(static_cast<std::size_t>(dependency.event)), slurm_id(target->key)));
  }
  return fmt::to_string(fmt::join(parts, ","));
}

std::string mail_types(const std::string& points) {
  std::vector<std::string_view> types;
  for (const char point : points) types.emplace_back(point == 'b' ? "BEGIN" : point == 'e' ? "END" : "FAIL");
  return types.empty() ? "NONE" : fmt::to_string(fmt::join(types, ","));
}

std::string start_time(Time time) {
  return fmt::format("now+{}", std::max(time - seconds_now(), Seconds{}).count());
}

// Writes the names to a file and returns its path, because one argument cannot hold those of a large cluster.
std::string node_list(const Cluster& cluster, const std::vector<NodeIndex>& nodes) {
  std::string names;
  for (const NodeIndex node : nodes) names += cluster[node].name + "\n";
  return unnamed_file(names);
}

class SbatchOptions {
 public:
  void add(std::string_view name, const auto& value) { all.push_back(fmt::format("--{}={}", name, value)); }
  void add(std::string_view flag) { all.push_back(fmt::format("--{}", flag)); }

  std::vector<std::string> all;
};

// Slurm takes all generic resources in one option.
std::string gres_list(const Geometry& geometry) {
  std::vector<std::string> list;
  if (geometry.contexts > Contexts{}) list.push_back(fmt::format("contexts:{}", geometry.contexts));
  if (geometry.gpus > 0) list.push_back(fmt::format("gpu:{}", geometry.gpus));
  return fmt::to_string(fmt::join(list, ","));
}

std::string licence_list(const Request& request) {
  const Consumables all = request.generic_resources();
  std::vector<std::string> list;
  for (const auto& [name, count] : all) list.push_back(fmt::format("{}:{}", name, count));
  return fmt::to_string(fmt::join(list, ","));
}

void add_request(SbatchOptions& options, const Request& request, const Geometry& geometry, const Site& site) {
  options.add("nodes", fmt::format("{}-{}", geometry.fewest_hosts, geometry.most_hosts));
  if (geometry.most_hosts > geometry.fewest_hosts) options.add("use-min-nodes");
  if (geometry.tasks_per_host) {
    options.add("ntasks-per-node", *geometry.tasks_per_host);
    options.add("ntasks", *geometry.tasks_per_host * geometry.fewest_hosts);
  } else {
    options.add("ntasks", geometry.tasks);
    options.add("mincpus", geometry.chunk_size);
  }
  if (!geometry.required.empty()) options.add("nodelist", node_list(site.cluster, geometry.required));
  if (!geometry.excluded.empty()) options.add("exclude", node_list(site.cluster, geometry.excluded));
  if (const std::string gres = gres_list(geometry); !gres.empty()) options.add("gres", gres);
  if (const std::string licences = licence_list(request); !licences.empty())
    options.add("licenses", licences);
  const Access access = request.place && request.place->exclusive
                            ? Access::single_job
                            : std::max(request.access, site.policy.placement.access);
  if (access != Access::shared) options.add(access == Access::single_job ? "exclusive" : "exclusive=user");
  if (geometry.memory_per_task > Bytes{})
    options.add("mem-per-cpu", divide_rounding_up(geometry.memory_per_task.count, mebibytes(1)));
  if (request.walltime) options.add("time", clock_text(*request.walltime));
  if (!request.qos.empty()) options.add("qos", request.qos);
  if (!request.reservation.empty()) options.add("reservation", request.reservation);
  // With "B:", the signal goes to the job's script.
  if (request.signal)
    options.add("signal", fmt::format("B:{}@{}", request.signal->number, request.signal->before_end.count()));
}

}  // namespace

std::string slurm_id(JobKey key) {
  const auto index = index_of(key);
  return index ? fmt::format("{}_{}", number_of(key), *index) : std::to_string(number_of(key));
}

std::vector<std::string> sbatch_options(const Job& job, const JobSpec& spec, const Geometry& geometry,
                                        const Site& site) {
  const JobAttributes& given = spec.attributes;
  if (job.group != group_name(::getegid())) throw no_counterpart("-W group_list", "Submit the job under sg.");
  SbatchOptions options{
      {"--parsable", "--ignore-pbs", "--export=ALL", job.rerunnable ? "--requeue" : "--no-requeue"}};
  add_request(options, parse_resource_list(job.resources), geometry, site);
  options.add("job-name", job.name);
  options.add("comment", fmt::format("{}{}", request_mark, job.resources));
  options.add("chdir", spec.directory);
  options.add("open-mode", spec.lsf ? "append" : "truncate");
  options.add("output", file_pattern(job.join == Join::into_error ? 'e' : 'o', job, spec));
  if (job.join == Join::none) options.add("error", file_pattern('e', job, spec));
  if (given.queue) options.add("partition", *given.queue);
  if (!job.account_or_project().empty()) options.add("account", job.account_or_project());
  if (!job.holds.empty()) options.add("hold");
  if (job.not_before) options.add("begin", start_time(*job.not_before));
  if (job.user_priority != 0) options.add("nice", -job.user_priority);
  if (!job.mail_points.empty()) options.add("mail-type", mail_types(job.mail_points));
  if (!job.mail_users.empty()) options.add("mail-user", job.mail_users);
  if (given.depend) {
    options.add("dependency", dependency_list(*given.depend));
    options.add("kill-on-invalid-dep", "yes");
  }
  if (!spec.array.empty()) {
    const ArrayRequest array = parse_array_request(spec.array);
    options.add("array", number_ranges({array.indices.begin(), array.indices.end()}) +
                             (array.slot_limit ? fmt::format("%{}", *array.slot_limit) : ""));
  }
  return options.all;
}

std::vector<std::string> update_settings(const JobAttributes& changes) {
  if (changes.project) throw no_counterpart("a change of a job's project", "Change its account with -A.");
  if (changes.group || changes.output_path || changes.error_path || changes.join)
    throw no_counterpart("a change of a job's group or output files", "Delete the job, and submit it again.");
  std::vector<std::string> settings;
  const auto add = [&](std::string_view name, const auto& value) {
    settings.push_back(fmt::format("{}={}", name, value));
  };
  for (const std::string& list : changes.resource_lists) {
    for (const std::string_view resource : split(list, ',')) {
      if (!same_ignoring_case(split_assignment(resource).name, "walltime"))
        throw no_counterpart("a change to " + quote(resource), "Only the walltime can change.");
      add("TimeLimit", clock_text(parse_resource_list(resource).walltime.value()));
    }
  }
  if (changes.name) add("JobName", *changes.name);
  if (changes.queue) add("Partition", *changes.queue);
  if (changes.account) add("Account", *changes.account);
  if (changes.depend) add("Dependency", dependency_list(*changes.depend));
  if (changes.not_before) add("StartTime", start_time(*changes.not_before));
  if (changes.user_priority) add("Nice", -*changes.user_priority);
  if (changes.rerunnable) add("Requeue", *changes.rerunnable ? 1 : 0);
  if (changes.mail_points) add("MailType", mail_types(*changes.mail_points));
  if (changes.mail_users) add("MailUser", *changes.mail_users);
  if (changes.slot_limit) add("ArrayTaskThrottle", *changes.slot_limit);
  return settings;
}

}  // namespace berth::slurm
