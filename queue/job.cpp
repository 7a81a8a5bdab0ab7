#include "queue/job.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>

#include "base/text.hpp"
#include "maui_policy/resource_list.hpp"

namespace berth {
namespace {

std::string member_suffix(const Job& job) {
  const auto index = index_of(job.key);
  return index ? fmt::format("-{}", *index) : "";
}

std::string stream_path_of(const Job& job, const std::string& path, char stream) {
  const auto index = index_of(job.key);
  return stream_path(
      path, stream,
      {job.id, job.name, std::to_string(number_of(job.key)), index ? std::to_string(*index) : ""});
}

}  // namespace

std::string stream_path(std::string path, char stream, StreamNames names) {
  std::ranges::replace(names.job, '/', '_');
  const std::string suffix = names.index.empty() ? "" : "-" + names.index;
  // Torque expands these, and scripts rely on it. The last is for bsub's %J.
  for (const auto& [variable, value] : {std::pair("PBS_JOBID", names.id),
                                        {"PBS_JOBNAME", names.job + suffix},
                                        {"PBS_ARRAYID", names.index},
                                        {"LSB_JOBID", names.number}}) {
    boost::algorithm::replace_all(path, fmt::format("${{{}}}", variable), value);
    boost::algorithm::replace_all(path, fmt::format("${}", variable), value);
  }
  if (path.ends_with('/')) path += fmt::format("{}.{}{}", names.job, stream, names.number);
  return path == "/dev/null" ? path : path + suffix;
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
          .owner = user_account().name,
          .directory = variable(spec.environment, "PBS_O_WORKDIR").value_or(spec.directory),
          .interactive = !spec.terminal.empty(),
          .submitted = now};
}

void apply(const JobAttributes& attributes, Job& job) {
  const auto take = [](const auto& given, auto& member) {
    if (given) member = *given;
  };
  take(attributes.name, job.name);
  take(attributes.queue, job.queue);
  take(attributes.account, job.account);
  take(attributes.group, job.group);
  take(attributes.join, job.join);
  take(attributes.holds, job.holds);
  take(attributes.not_before, job.not_before);
  take(attributes.boost, job.boost);
  take(attributes.rerunnable, job.rerunnable);
  take(attributes.mail_points, job.mail_points);
  take(attributes.mail_users, job.mail_users);
  take(attributes.slot_limit, job.slot_limit);
  if (attributes.output_path) job.output_path = stream_path_of(job, *attributes.output_path, 'o');
  if (attributes.error_path) job.error_path = stream_path_of(job, *attributes.error_path, 'e');
  if (attributes.resource_lists.empty()) return;
  Request request = parse_resource_list(job.resources);
  for (const std::string& list : attributes.resource_lists) apply_resource_list(request, list);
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
