#include "cli/pbs/stream_option.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstring>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "queue/job_environment.hpp"

namespace berth::cli {
namespace fs = std::filesystem;
namespace {

ExpandedPath expand_before_start(const std::string& pattern, const StreamContext& context) {
  const std::string unknown(1, not_yet_known);
  return expand_variables(pattern,
                          stream_variables({unknown, unknown, unknown, unknown}, context.environment));
}

bool names_directory(const fs::path& path) {
  std::error_code absent;
  return fs::is_directory(path, absent);
}

}  // namespace

std::string local_stream_path(std::string_view option, const std::string& value) {
  if (value.size() > PATH_MAX) throw Error(fmt::format("{} is longer than a path can be.", option));
  for (const std::string_view own_host : {"$PBS_O_HOST:", "${PBS_O_HOST}:"}) {
    if (value.starts_with(own_host)) return value.substr(own_host.size());
  }
  // A colon within braces belongs to an operator such as ":-".
  const auto colon = value.find_first_of(":/{");
  if (colon == std::string::npos || value[colon] != ':') return value;
  if (is_this_machine(value.substr(0, colon))) return value.substr(colon + 1);
  throw Error(fmt::format("{} {} names another host, which is not supported.", option, quote(value)),
              "For a file name with a colon, start it with ./");
}

std::string stream_pattern(std::string written, const StreamContext& context) {
  if ((written == "~" || written.starts_with("~/")) && !names_directory(context.directory / "~"))
    written.replace(0, 1, "${HOME}");
  const fs::path as_written = context.directory / written;
  std::string pattern;
  // A directory that exists is taken as it is written, whatever dollar signs it has.
  if (names_directory(as_written)) {
    pattern = literal_pattern((as_written / "").native());
  } else if (!written.starts_with('/') && expand_before_start(written, context).text.starts_with('/')) {
    pattern = written;
  } else if (names_directory(as_written.parent_path())) {
    pattern = literal_pattern((as_written.parent_path() / "").native()) + as_written.filename().native();
  } else {
    pattern = fs::path(literal_pattern(context.directory.native())) / written;
  }
  if (const std::string path = expand_before_start(pattern, context).text;
      !path.ends_with('/') && names_directory(path))
    pattern += '/';
  return pattern;
}

void check_stream_pattern(std::string_view option, const std::string& pattern, const StreamContext& context) {
  const auto [path, unexpanded] = expand_before_start(pattern, context);
  refuse_to_overwrite(context.script, path, option);
  std::error_code absent;
  const fs::path target = fs::exists(path, absent) ? fs::path(path) : fs::path(path).parent_path();
  if (target.native().find(not_yet_known) != std::string::npos || ::access(target.c_str(), W_OK) == 0) return;
  const std::string cause = fmt::format("the job could not write its output to {}: {}.",
                                        quote(target.native()), std::strerror(errno));
  for (const std::string& reference : unexpanded) {
    if (target.native().find(reference) != std::string::npos)
      throw Error(cause,
                  fmt::format("{} has no value in the job. qsub -v passes a variable.", quote(reference)));
  }
  throw Error(cause, fmt::format("Make that directory writable, or name another with {}.", option));
}

void report_unexpanded(const JobAttributes& attributes, const StreamContext& context) {
  for (const auto& pattern : {attributes.output_path, attributes.error_path}) {
    for (const std::string& reference : expand_before_start(pattern.value_or(""), context).unexpanded) {
      report(
          program_invocation_short_name,
          fmt::format("{} stays in the output path as it is written: only the job's variables are expanded.\n"
                      "qsub -v passes a variable to the job.",
                      quote(reference)));
    }
  }
}

}  // namespace berth::cli
