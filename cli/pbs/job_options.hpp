#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "cli/pbs/attribute_options.hpp"

namespace berth::cli {

// NAME or NAME=VALUE, separated by commas. A value in quotes may hold commas. A bare name takes its value
// from `source`.
void add_variables(std::string_view list, const Environment& source, Environment& variables);

// Gathers qsub's options into a job. A later option overrides an earlier one.
class JobOptions {
 public:
  // `submitter` and `directory` are qsub's own environment and working directory.
  JobOptions(const std::string& name, Environment submitter, const std::filesystem::path& directory);

  // `option` is the long name, such as "output" for -o.
  void apply(std::string_view option, const std::string& value);

  void mark_as_from_bsub() { spec_.lsf = true; }

  // Throws if the job could not enter its directory or write its output, or would write over `script_file`.
  JobSpec finish(std::string script, const std::filesystem::path& script_file = {}) const;
  Environment job_variables() const;
  bool blocks() const { return attributes_.blocks(); }
  bool keeps_streams() const { return attributes_.keeps_streams(); }

 private:
  std::string login_shell() const;

  Environment submitter_;
  std::filesystem::path directory_;
  std::filesystem::path work_directory_;
  AttributeOptions attributes_;
  JobSpec spec_;
  std::optional<std::string> queue_;
  bool held_ = false;
  bool export_all_ = false;
};

}  // namespace berth::cli
