#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "cli/common/command_line.hpp"

namespace berth::cli {

struct Directive {
  SourcePosition where;
  Arguments arguments;
};

// What becomes of a word in a directive that is neither an option nor its value. Torque skips it.
enum class StrayWords { skip, refuse };

struct JobScript {
  // The script as a shell needs it: without a byte-order mark, and with Unix line ends.
  std::string text;
  // The directives that come before the script's first command.
  std::vector<Directive> directives;
  std::vector<std::string> notices;
  StrayWords stray_words = StrayWords::skip;
};

// `file` names the script in errors and notices. With an empty prefix, no line is a directive.
JobScript parse_job_script(std::string_view bytes, const std::string& file, std::string_view prefix = "#PBS",
                           StrayWords stray_words = StrayWords::skip);

// The file that the first operand names, or standard input.
std::filesystem::path script_source(const Arguments& operands);
std::string read_script(const Arguments& operands);

// Calls `apply` for each option and its value: first for the script's, and then for the command line's.
void for_each_option(const JobScript& script, const CommandLine& line, Usage usage,
                     const std::function<void(const std::string&, const std::string&)>& apply);

}  // namespace berth::cli
