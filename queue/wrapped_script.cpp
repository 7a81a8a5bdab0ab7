#include "queue/wrapped_script.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <boost/algorithm/hex.hpp>

#include "base/fd.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "managers/grant_file.hpp"
#include "queue/job_environment.hpp"

namespace berth {
namespace {

constexpr std::string_view job_data_mark = "\n#berth ";
constexpr std::string_view node_file_stem = ".nodes.";

// A directory that goes when the job does, if berth has made one. The site's own TMPDIR may outlast the job.
std::filesystem::path job_directory(const std::string& node) {
  const auto grant = own_grant("", node);
  return grant && std::filesystem::is_directory(grant->tempdir) ? grant->tempdir
                                                                : std::filesystem::temp_directory_path();
}

std::string write_node_file(const Job& job, const std::string& node) {
  std::string path = job_directory(node) / fmt::format("{}XXXXXX", node_file_stem);
  write_all(Fd(::mkstemp(path.data())).get(), node_file_text(job), path);
  return path;
}

}  // namespace

std::string wrapper_text(std::string_view subcommand, const WrappedScript& wrapped) {
  return fmt::format("#!/bin/sh\nexec {} queue {} \"$0\"{}{}\n{}", shell_word(berth_program().native()),
                     subcommand, job_data_mark, boost::algorithm::hex(encode(wrapped.job_data)),
                     wrapped.script);
}

WrappedScript read_wrapper(const std::filesystem::path& file) {
  const std::string text = read_file(file, longest_message);
  const auto mark = text.find(job_data_mark);
  if (mark == std::string::npos) throw Error(quote(file.native()) + " was not written by qsub.");
  const auto start = mark + job_data_mark.size();
  const auto end = text.find('\n', start);
  return {decode(boost::algorithm::unhex(text.substr(start, end - start))), text.substr(end + 1)};
}

Environment wrapped_job_environment(const Job& job, const JobSpec& spec, const ManagerStart& start) {
  const Environment given = current_environment();
  Environment environment = job_environment(job, spec, write_node_file(job, start.node));
  std::erase_if(environment, [&](const auto& entry) { return start.owns_variable(entry.first); });
  for (const char* const name : gpu_variables) {
    if (given.contains(name)) environment[name] = given.at(name);
  }
  // berth's hook has decided whether the job keeps the site's TMPDIR. One that qsub -V has copied does not
  // count.
  environment.erase("TMPDIR");
  if (const auto kept = variable(kept_tmpdir_variable)) environment["TMPDIR"] = *kept;
  const EnvironmentChange change = task_environment({.manager = start.manager, .state = this_site().state},
                                                    start.job, start.node, environment);
  environment.insert(given.begin(), given.end());
  change.apply_to(environment);
  if (!change.notice.empty()) report("berth", change.notice);
  return environment;
}

bool is_in_wrapped_job() {
  const std::filesystem::path node_file = variable("PBS_NODEFILE").value_or("");
  return node_file.filename().native().starts_with(node_file_stem);
}

void exec_job_script(const Job& job, const JobSpec& spec, const Environment& environment) {
  if (::chdir(spec.directory.c_str()) != 0) throw_errno("enter " + spec.directory);
  replace_environment(environment);
  // The script is not written to TMPDIR, which may be mounted noexec.
  replace_process(job_command(job, spec, unnamed_file(spec.script)));
}

}  // namespace berth
