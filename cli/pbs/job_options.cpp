#include "cli/pbs/job_options.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "base/error.hpp"
#include "base/text.hpp"
#include "nodeagent/grant_environment.hpp"
#include "queue/job_environment.hpp"

namespace berth::cli {
namespace fs = std::filesystem;

void add_variables(std::string_view list, const Environment& source, Environment& variables) {
  while (!list.empty()) {
    const std::string_view written = list.substr(0, list.find_first_of("=,"));
    const std::string name(trim(written));
    if (words(name).size() != 1) {
      throw Error(fmt::format("the list of variables has {} where a variable's name should be.", quote(name)),
                  "Write it like A=1,B.");
    }
    list.remove_prefix(written.size());
    if (list.starts_with('=')) {
      list.remove_prefix(1);
      const auto close = list.starts_with('"') || list.starts_with('\'') ? list.find(list.front(), 1)
                                                                         : std::string_view::npos;
      const bool quoted =
          close != std::string_view::npos && (close + 1 == list.size() || list[close + 1] == ',');
      const std::string_view value = quoted ? list.substr(1, close - 1) : list.substr(0, list.find(','));
      variables[name] = value;
      list.remove_prefix(value.size() + (quoted ? 2 : 0));
    } else if (const auto found = source.find(name); found != source.end()) {
      variables[name] = found->second;
    } else {
      report(program_invocation_short_name,
             fmt::format("the list of variables names {}, which is not set.", quote(name)));
    }
    if (!list.empty()) list.remove_prefix(1);
  }
}

JobOptions::JobOptions(const std::string& name, Environment submitter, const fs::path& directory)
    : submitter_(std::move(submitter)),
      directory_(directory),
      work_directory_(directory),
      attributes_({.name = usable_name(name),
                   .group = group_name(::getegid()),
                   .output_path = directory / "",
                   .error_path = directory / ""}) {}

void JobOptions::apply(std::string_view option, const std::string& value) {
  attributes_.apply(option, value);
  if (option == "exclusive") attributes_.apply("resources", "naccesspolicy=singlejob");
  if (option == "variables") add_variables(value, submitter_, spec_.environment);
  if (option == "export-all") export_all_ = true;
  if (option == "hold") held_ = true;
  if (option == "directory") spec_.directory = directory_ / value;
  if (option == "workdir") work_directory_ = directory_ / value;
  if (option == "shell") spec_.shell = value;
  if (option == "arguments") spec_.arguments = split_arguments(value).words;
  if (option == "array") {
    parse_array_request(value);
    spec_.array = value;
    spec_.is_pbs_pro_array = false;
  }
  if (option == "range") {
    spec_.array = array_request_for_range(value);
    spec_.is_pbs_pro_array = true;
  }
  if (option == "queue") {
    const auto names = split(value, '@');
    if (names.size() > 1) check_server(names.back());
    queue_ = names.front().empty() ? std::nullopt : std::optional<std::string>(names.front());
  }
}

std::string JobOptions::login_shell() const {
  return variable(submitter_, "SHELL").value_or(passwd_entry().shell);
}

Environment JobOptions::job_variables() const {
  Environment variables = spec_.environment;
  if (export_all_) variables.insert(submitter_.begin(), submitter_.end());
  // A job that submits a job must not hand on its own origin.
  std::erase_if(variables, [](const auto& entry) { return entry.first.starts_with("PBS_O_"); });
  for (const std::string name : {"HOME", "LANG", "LOGNAME", "MAIL", "PATH", "SHELL", "TZ"}) {
    if (const auto value = variable(submitter_, name)) {
      variables["PBS_O_" + name] = *value;
      variables.emplace(name, *value);
    }
  }
  const Environment defaults = {{"HOME", passwd_entry().home},    {"USER", passwd_entry().name},
                                {"LOGNAME", passwd_entry().name}, {"PBS_O_LOGNAME", passwd_entry().name},
                                {"SHELL", login_shell()},         {"PATH", "/usr/local/bin:/usr/bin:/bin"}};
  variables.insert(defaults.begin(), defaults.end());
  variables["PBS_O_HOST"] = host_name();
  variables["PBS_O_WORKDIR"] = work_directory_;
  if (!spec_.directory.empty()) variables["PBS_O_INITDIR"] = spec_.directory;
  return variables;
}

JobSpec JobOptions::finish(std::string script, const fs::path& script_file) const {
  JobSpec spec = spec_;
  spec.environment = job_variables();
  const StreamContext streams{directory_, environment_before_start(spec), script_file};
  spec.attributes = attributes_.finish(submitter_, streams);
  report_unexpanded(spec.attributes, streams);
  spec.attributes.queue = queue_;
  if (held_) spec.attributes.holds = "u";
  const mode_t own_umask = ::umask(077);
  ::umask(own_umask);
  spec.umask = attributes_.umask().value_or(own_umask);
  if (sharing_is_off(spec.environment)) spec.attributes.resource_lists.emplace_back("sharedcontexts=no");
  if (spec.directory.empty()) spec.directory = spec.environment.at("HOME");
  if (spec.shell.empty() && !script.starts_with("#!")) spec.shell = login_shell();
  spec.script = std::move(script);

  if (!fs::is_directory(spec.directory)) {
    throw Error(fmt::format("the job would start in {}, which is not a directory.", quote(spec.directory)),
                "Name one with -d.");
  }
  return spec;
}

}  // namespace berth::cli
