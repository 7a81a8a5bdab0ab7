#include "queue/pbs_qsub.hpp"

#include <fmt/ranges.h>

#include <fcntl.h>
#include <fmt/chrono.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <map>

#include "base/fd.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "nodeagent/adapter.hpp"

namespace berth {
namespace {

bool is_plain(std::string_view path) {
  return std::ranges::all_of(path, [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view("/._-+").find(static_cast<char>(c)) != std::string_view::npos;
  });
}

}  // namespace

void QsubCommand::add_common_attributes(const Job& job, const JobSpec& spec) {
  const JobAttributes& given = spec.attributes;
  add("-N", job.name);
  add("-W", fmt::format("umask=0{:03o}", spec.umask));
  if (given.queue) add("-q", job.queue);
  if (!job.holds.empty()) words.emplace_back("-h");
  if (job.not_before) add("-a", fmt::format("{:%Y%m%d%H%M.%S}", local_time(*job.not_before)));
  if (given.user_priority) add("-p", job.user_priority);
  if (given.rerunnable) add("-r", job.rerunnable ? "y" : "n");
  if (given.mail_points) add("-m", job.mail_points.empty() ? "n" : job.mail_points);
  if (given.mail_users) add("-M", job.mail_users);
  if (given.depend) add("-W", "depend=" + *given.depend);
  if (job.group != group_name(::getegid())) add("-W", "group_list=" + job.group);
}

void QsubCommand::add_streams(const Job& job, const JobSpec& spec) {
  add("-o", spec.attributes.output_path.value());
  add("-e", spec.attributes.error_path.value());
  add("-j", to_string(job.join));
}

void QsubCommand::add_message_file(const Job& job, const JobSpec& spec, std::string_view name) {
  const JobAttributes& given = spec.attributes;
  const std::string& errors = (job.join == Join::into_output ? given.output_path : given.error_path).value();
  std::filesystem::path folder = std::filesystem::path(errors).parent_path();
  if (!is_plain(folder.native())) folder = variable("HOME").value_or(spec.directory);
  // The messages would have gone to the job's errors, so a job that discards those discards them too.
  add("-o", errors == "/dev/null" ? errors : (folder / name).native());
  add("-j", to_string(Join::into_output));
}

void QsubCommand::turn_sharing_off() {
  std::vector<std::string> variables;
  for (const AdapterFamily& family : adapter_families())
    variables.push_back(fmt::format("{}=0", family.sharing_variable));
  add("-v", fmt::to_string(fmt::join(variables, ",")));
}

std::string QsubCommand::submit(const std::string& script) const {
  const CommandResult said = run_to_end({words}, script);
  if (said.exit.failed()) throw Error(trim(said.errors));
  // A submit filter or a hook may have something to tell the user.
  fmt::print(stderr, "{}", said.errors);
  return std::string(trim(said.output));
}

bool has_plain_stream_paths(const JobSpec& spec) {
  return is_plain(spec.attributes.output_path.value()) && is_plain(spec.attributes.error_path.value());
}

Cluster read_pbs_start(Job& job) {
  job.id = variable("PBS_JOBID").value_or("");
  const auto id = parse_job_id(job.id);
  const auto node_file = variable("PBS_NODEFILE");
  if (!id || !node_file) throw Error("only pbs_mom can start this command.");
  job.key = id->key;
  job.queue = variable("PBS_QUEUE").value_or(job.queue);
  const std::string lines = read_file(*node_file);
  Cluster hosts;
  std::map<std::string_view, NodeIndex> index_of_host;
  for (const std::string_view name : words(lines)) {
    const auto [entry, is_new] = index_of_host.emplace(name, hosts.size());
    if (is_new) hosts.push_back({.name = std::string(name), .cores = {}});
    hosts[entry->second].cores += Slots{1};
  }
  return hosts;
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

}  // namespace berth
