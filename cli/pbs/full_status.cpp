#include "cli/pbs/full_status.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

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

// "n1-gpu/0+n1-gpu/1"
std::string exec_gpus(const Job& job) {
  std::vector<std::string> gpus;
  for (const ExecHost& host : job.hosts) {
    for (const int gpu : host.gpus) gpus.push_back(fmt::format("{}-gpu/{}", host.name, gpu));
  }
  return fmt::to_string(fmt::join(gpus, "+"));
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

Attributes job_attributes(const Job& job, TimeStyle style, Dialect dialect) {
  const bool is_pbs_pro = dialect == Dialect::pbs_pro;
  const auto time_text = [&](std::optional<Time> time) {
    return !time                      ? ""
           : style == TimeStyle::date ? date_text(*time)
                                      : std::to_string(time->time_since_epoch().count());
  };
  const auto kibibytes = [](std::optional<Bytes> size) {
    return size ? fmt::format("{}kb", size->count >> 10) : "";
  };
  const std::string server = host_name();
  Attributes attributes = {
      {"Job_Name", display_name(job)},
      {"Job_Owner", job.owner + "@" + server},
      {"resources_used.cput", job.started && (job.ended || job.memory) ? clock_text(job.cpu_time) : ""},
      {"resources_used.mem", kibibytes(job.memory)},
      {"resources_used.vmem", kibibytes(job.virtual_memory)},
      {"resources_used.walltime", job.started ? clock_text(elapsed(job, seconds_now())) : ""},
      {"job_state", std::string(1, state_letter(job, dialect))},
      {"queue", job.queue},
      {"server", server},
      {"Account_Name", job.account},
      {"ctime", time_text(job.submitted)},
      {"depend", depend_text(job)},
      {"Error_Path", server + ":" + job.error_path},
      {"exec_host", exec_host(job)},
      {"exec_gpus", exec_gpus(job)},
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
                     {is_pbs_pro ? "Exit_status" : "exit_status", number_text(job.exit_status)},
                     {is_pbs_pro ? "array_index" : "job_array_id", number_text(index_of(job.key))},
                     {is_pbs_pro ? "array_indices_submitted" : "job_array_request", job.array_request},
                     {is_pbs_pro ? "stime" : "start_time", time_text(job.started)},
                     {"comp_time", time_text(job.ended)},
                     {"init_work_dir", job.directory},
                     {"project", job.project}});
  return given(std::move(attributes));
}

Json pbs_pro_json(const std::vector<Job>& jobs) {
  // A name or a path stays a string, even if it is all digits.
  constexpr auto numeric =
      std::to_array<std::string_view>({"Priority", "session_id", "Exit_status", "array_index"});
  Json by_id = Json::object();
  for (const Job& job : jobs) {
    for (const auto& [name, value] : job_attributes(job, TimeStyle::date, Dialect::pbs_pro)) {
      const auto dot = name.find('.');
      Json& outer = by_id[job.id][name.substr(0, dot)];
      const bool is_number = dot != std::string::npos || std::ranges::count(numeric, name) > 0;
      const auto number = is_number ? parse_integer(value) : std::nullopt;
      (dot == std::string::npos ? outer : outer[name.substr(dot + 1)]) = number ? Json(*number) : Json(value);
    }
  }
  return {{"timestamp", seconds_now().time_since_epoch().count()},
          {"pbs_version", "berth " BERTH_VERSION},
          {"pbs_server", host_name()},
          {"Jobs", by_id}};
}

}  // namespace berth::cli
