#pragma once

#include <filesystem>
#include <string>

#include "queue/job.hpp"

namespace berth::cli {

// The value of -o or -e without Torque's "HOST:". Throws if the host is another.
std::string local_stream_path(std::string_view option, const std::string& value);

// What a command knows of a job that has not been submitted.
struct StreamContext {
  // Relative paths start here.
  std::filesystem::path directory;
  // From environment_before_start.
  Environment environment;
  // The file that the job's script was read from, if any.
  std::filesystem::path script;
};

// Makes a path as the user wrote it into a pattern for JobAttributes::output_path or error_path.
std::string stream_pattern(std::string written, const StreamContext& context);

// Throws if the job could not write to the path, or would write over its own script.
void check_stream_pattern(std::string_view option, const std::string& pattern, const StreamContext& context);

// Names on stderr whatever will stay in the job's paths as it was written.
void report_unexpanded(const JobAttributes& attributes, const StreamContext& context);

}  // namespace berth::cli
