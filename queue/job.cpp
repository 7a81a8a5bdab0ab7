#include "queue/job.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "maui_policy/resource_list.hpp"

namespace berth {
namespace {

std::string member_suffix(const Job& job) {
  const auto index = index_of(job.key);
  return index ? fmt::format("-{}", *index) : "";
}

std::string index_suffix(const StreamNames& names) { return names.index.empty() ? "" : "-" + names.index; }

std::string as_file_name(std::string name) {
  std::ranges::replace(name, '/', '_');
  return name;
}

std::string usual_file_name(char stream, const StreamNames& names) {
  return fmt::format("{}.{}{}", as_file_name(names.job), stream, names.number);
}

// A file in a directory is named now, so that a later change of the job's name does not move it.
std::string kept_pattern(const Job& job, const std::string& pattern, char stream) {
  if (pattern.find('$') == std::string::npos) return {};
  return pattern.ends_with('/') ? pattern + literal_pattern(usual_file_name(stream, stream_names(job)))
                                : pattern;
}

}  // namespace

void requeue(Job& job) {
  if (job.ended) {
    std::vector<Job> runs = std::exchange(job.requeued_runs, {});
    runs.push_back(job);
    job.requeued_runs = std::move(runs);
    job.has_run_before = true;
    // As in Maui, its queue time begins again.
    job.released = job.ended;
    job.order.reset();
  }
  job.state = JobState::queued;
  job.hosts.clear();
  job.started.reset();
  job.ended.reset();
  job.exit_status.reset();
  job.suspended = false;
  job.preempted_at.reset();
  job.time_suspended = {};
  job.cpu_time = {};
  job.memory.reset();
  job.virtual_memory.reset();
}

StreamNames stream_names(const Job& job) {
  const auto index = index_of(job.key);
  return {job.id, job.name, std::to_string(number_of(job.key)), index ? std::to_string(*index) : "",
          job.is_pbs_pro_array};
}

VariableLookup stream_variables(const StreamNames& names, const Environment& environment) {
  return [&names, &environment](std::string_view name) -> std::optional<std::string> {
    if (name == "PBS_JOBID") return names.id;
    if (name == "PBS_JOBNAME") return as_file_name(names.job) + index_suffix(names);
    if (name == "PBS_ARRAYID" || name == "PBS_ARRAY_INDEX") return names.index;
    // This one is for bsub's %J.
    if (name == "LSB_JOBID") return names.number;
    // Whoever writes $PWD in a path means the directory in which qsub runs.
    const auto found = environment.find(name == "PWD" ? "PBS_O_WORKDIR" : name);
    return found == environment.end() ? std::nullopt : std::optional(found->second);
  };
}

std::string stream_path(std::string_view pattern, char stream, const StreamNames& names,
                        const Environment& environment) {
  std::string path = expand_variables(pattern, stream_variables(names, environment)).text;
  if (path.ends_with('/')) path += usual_file_name(stream, names);
  if (path == "/dev/null" || names.index.empty()) return path;
  if (!names.is_pbs_pro_array) return path + index_suffix(names);
  // PBS Pro would let all members overwrite one file whose path lacks the index.
  return pattern.find("PBS_ARRAY_INDEX") != std::string_view::npos ? path : path + "." + names.index;
}

void expand_stream_paths(Job& job, const Environment& environment) {
  if (!job.output_pattern.empty())
    job.output_path = stream_path(job.output_pattern, 'o', stream_names(job), environment);
  if (!job.error_pattern.empty())
    job.error_path = stream_path(job.error_pattern, 'e', stream_names(job), environment);
}

std::string_view to_string(Join join) {
  return join == Join::none ? "n" : join == Join::into_output ? "oe" : "eo";
}

Time Job::eligible() const {
  return std::max({submitted, released.value_or(submitted), not_before.value_or(submitted)});
}

Job new_job(JobKey key, bool whole_array, const JobSpec& spec, Time now) {
  return {.key = key,
          .id = fmt::format("{}{}.{}", short_id(key), whole_array ? "[]" : "", host_name()),
          .owner = passwd_entry().name,
          .directory = variable(spec.environment, "PBS_O_WORKDIR").value_or(spec.directory),
          .interactive = !spec.terminal.empty(),
          .is_pbs_pro_array = spec.is_pbs_pro_array,
          .submitted = now};
}

void apply(const JobAttributes& attributes, Job& job, const Environment& environment) {
  const auto take = [](const auto& given, auto& member) {
    if (given) member = *given;
  };
  take(attributes.name, job.name);
  take(attributes.queue, job.queue);
  take(attributes.account, job.account);
  take(attributes.project, job.project);
  take(attributes.group, job.group);
  take(attributes.join, job.join);
  take(attributes.holds, job.holds);
  take(attributes.not_before, job.not_before);
  take(attributes.user_priority, job.user_priority);
  take(attributes.rerunnable, job.rerunnable);
  take(attributes.mail_points, job.mail_points);
  take(attributes.mail_users, job.mail_users);
  take(attributes.slot_limit, job.slot_limit);
  const auto take_path = [&](const auto& given, char stream, std::string& path, std::string& pattern) {
    if (!given) return;
    path = stream_path(*given, stream, stream_names(job), environment);
    pattern = kept_pattern(job, *given, stream);
  };
  take_path(attributes.output_path, 'o', job.output_path, job.output_pattern);
  take_path(attributes.error_path, 'e', job.error_path, job.error_pattern);
  if (attributes.resource_lists.empty()) return;
  Request request = parse_resource_list(job.resources);
  for (const std::string& list : attributes.resource_lists) apply_resource_list(request, list);
  check_combination(request);
  job.resources = to_resource_list(request);
}

std::string display_name(const Job& job) { return job.name + member_suffix(job); }

Progress progress_of(const Job& job) {
  const auto count = [](bool holds) { return holds ? 1 : 0; };
  return job.members.value_or(Progress{.started = count(job.started.has_value()),
                                       .succeeded = count(job.exit_status == 0),
                                       .ended = count(job.ended.has_value()),
                                       .deleted = count(job.ended && !job.started)});
}

}  // namespace berth
