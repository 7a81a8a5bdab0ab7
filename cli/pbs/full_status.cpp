#include "cli/pbs/full_status.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "cli/common/job_views.hpp"

namespace berth::cli {
namespace {

std::string depend_text(const Job& job) {
  std::vector<std::string> parts;
  if (job.announced_dependencies > 0) parts.push_back(fmt::format("on:{}", job.announced_dependencies));
  for (const Dependency& dependency : job.dependencies) parts.push_back(to_string(dependency));
  return fmt::to_string(fmt::join(parts, ","));
}

template <class Number>
std::string number_text(const std::optional<Number>& number) {
  return number ? std::to_string(*number) : "";
}

}  // namespace

Attributes given(Attributes attributes) {
  std::erase_if(attributes, [](const auto& attribute) { return attribute.second.empty(); });
  return attributes;
}

std::string attribute_lines(const Attributes& attributes, std::size_t indent) {
  std::string lines;
  for (auto [name, value] : attributes) {
    std::ranges::replace(value, '\n', ' ');
    lines += fmt::format("{}{} = {}\n", std::string(indent, ' '), name, value);
  }
  return lines;
}

std::string xml_elements(const Attributes& attributes) {
  std::string xml;
  for (auto each = attributes.begin(); each != attributes.end();) {
    const std::string outer = each->first.substr(0, each->first.find('.'));
    Attributes inner;
    for (; each != attributes.end() && each->first.starts_with(outer + "."); ++each)
      inner.emplace_back(each->first.substr(outer.size() + 1), each->second);
    xml += fmt::format("<{0}>{1}</{0}>", outer,
                       inner.empty() ? markup_text((each++)->second) : xml_elements(inner));
  }
  return xml;
}

std::string exec_host(const Job& job) {
  std::vector<std::string> hosts;
  hosts.reserve(job.hosts.size());
  for (const ExecHost& host : job.hosts) hosts.push_back(host.name + "/" + number_ranges(host.cores));
  return fmt::to_string(fmt::join(hosts, "+"));
}

Attributes job_attributes(const Job& job, TimeStyle style) {
  const auto time_text = [&](std::optional<Time> time) {
    return !time                      ? ""
           : style == TimeStyle::date ? date_text(*time)
                                      : std::to_string(time->time_since_epoch().count());
  };
  const std::string server = host_name();
  Attributes attributes = {
      {"Job_Name", display_name(job)},
      {"Job_Owner", job.owner + "@" + server},
      {"resources_used.cput", job.started && job.ended ? clock_text(job.cpu_time) : ""},
      {"resources_used.walltime", job.started ? clock_text(elapsed(job, seconds_now())) : ""},
      {"job_state", std::string(1, static_cast<char>(job.state))},
      {"queue", job.queue},
      {"server", server},
      {"Account_Name", job.account},
      {"ctime", time_text(job.submitted)},
      {"depend", depend_text(job)},
      {"Error_Path", server + ":" + job.error_path},
      {"exec_host", exec_host(job)},
      {"Execution_Time", time_text(job.not_before)},
      {"Hold_Types", job.holds.empty() ? "n" : job.holds},
      {"interactive", job.interactive ? "True" : ""},
      {"Join_Path", std::string(to_string(job.join))},
      {"Mail_Points", job.mail_points.empty() ? "n" : job.mail_points},
      {"Mail_Users", job.mail_users},
      {"Output_Path", server + ":" + job.output_path},
      {"Priority", std::to_string(job.user_priority)},
      {"qtime", time_text(job.submitted)},
      {"Rerunable", job.rerunnable ? "True" : "False"}};
  for (const std::string_view resource : split(job.resources, ',')) {
    const auto [name, value] = split_assignment(resource);
    attributes.emplace_back(fmt::format("Resource_List.{}", name), value.value_or(""));
  }
  attributes.insert(attributes.end(),
                    {{"session_id", job.session == 0 ? "" : std::to_string(job.session)},
                     {"euser", job.owner},
                     {"egroup", job.group},
                     {"comment", job.comment},
                     {"etime", job.state == JobState::held ? "" : time_text(job.eligible())},
                     {"exit_status", number_text(job.exit_status)},
                     {"job_array_id", number_text(index_of(job.key))},
                     {"job_array_request", job.array_request},
                     {"start_time", time_text(job.started)},
                     {"comp_time", time_text(job.ended)},
                     {"init_work_dir", job.directory}});
  return given(std::move(attributes));
}

}  // namespace berth::cli
