#include "cli/pbs/job_script.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <cctype>
#include <cerrno>

#include "base/text.hpp"
#include "queue/job.hpp"

namespace berth::cli {
namespace {

// The first line decides: a Unix script may hold carriage returns as data.
std::string with_unix_line_ends(std::string_view bytes) {
  std::string text(without_byte_order_mark(bytes));
  const auto first_end = text.find_first_of("\r\n");
  if (first_end == std::string::npos || text[first_end] == '\n') return text;
  if (text.compare(first_end, 2, "\r\n") == 0) return boost::algorithm::replace_all_copy(text, "\r\n", "\n");
  if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
  return text;
}

Arguments directive_arguments(const std::string& text) {
  Arguments arguments = split_arguments(text).words;
  arguments.erase(
      std::ranges::find_if(arguments, [](const std::string& word) { return word.starts_with('#'); }),
      arguments.end());
  return arguments;
}

bool is_option(const std::string& word) {
  return word.size() > 1 && word[0] == '-' && std::isalpha(static_cast<unsigned char>(word[1])) != 0;
}

// "#pbs is the queue" is a comment, and "#pbs -N x" is not. Torque also finds the option in "#PBS log -j oe".
bool is_directive(std::string_view line, std::string_view prefix, StrayWords stray_words) {
  if (prefix.empty() || !same_ignoring_case(line.substr(0, prefix.size()), prefix)) return false;
  const std::string rest(line.substr(prefix.size()));
  if (trim(rest).starts_with('-')) return true;
  return stray_words == StrayWords::skip && words(line).front() == prefix &&
         std::ranges::any_of(directive_arguments(rest), is_option);
}

}  // namespace

JobScript parse_job_script(std::string_view bytes, const std::string& file, std::string_view prefix,
                           StrayWords stray_words) {
  JobScript script{.text = with_unix_line_ends(bytes), .stray_words = stray_words};
  if (trim(script.text).empty())
    throw Error(fmt::format("{} is empty.", file), "A job needs a command to run.");

  std::string_view rest = script.text;
  std::size_t number = 0;
  const auto next_line = [&] {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(rest.size(), line.size() + 1));
    ++number;
    return trim(line);
  };
  for (std::size_t first_command = 0; !rest.empty();) {
    const std::string_view line = next_line();
    const SourcePosition where{file, number};
    if (first_command != 0) {
      if (!is_directive(line, prefix, stray_words)) continue;
      script.notices.push_back(
          located(where, fmt::format("this {} line has no effect: it follows the command on line {}.", prefix,
                                     first_command)));
      break;
    }
    if (line.find('\0') != std::string_view::npos) {
      throw Error(where, "this line holds a NUL byte.",
                  "A job is a text script, saved as UTF-8, that runs your program.");
    }
    if (!prefix.empty() && line.starts_with(std::string(prefix) + "\u00A0"))
      throw Error(where, fmt::format("a no-break space follows {}.", prefix), "Type its spaces again.");
    if (is_directive(line, prefix, stray_words)) {
      std::string text(line.substr(prefix.size()));
      while (text.ends_with('\\')) {
        text.pop_back();
        text += next_line();
      }
      script.directives.push_back({where, directive_arguments(text)});
    } else if (line.size() > prefix.size() && words(line).front() == prefix) {
      script.notices.push_back(located(
          where, fmt::format("this {} line has no effect: no option, with its \"-\", comes first.", prefix)));
    } else if (!line.empty() && !line.starts_with('#') && !(number == 1 && line.starts_with(':'))) {
      first_command = number;
    }
  }
  return script;
}

std::filesystem::path script_source(const Arguments& operands) {
  return operands.empty() || operands.front() == "-" ? "/dev/stdin" : operands.front();
}

std::string read_script(const Arguments& operands) {
  return operands.empty() || operands.front() == "-" ? read_all(STDIN_FILENO, "the script", longest_script)
                                                     : read_file(operands.front(), longest_script);
}

void for_each_option(const JobScript& script, const CommandLine& line, Usage usage,
                     const std::function<void(const std::string&, const std::string&)>& apply) {
  usage.most_operands = script.stray_words == StrayWords::skip ? any_number : 0;
  for (const Directive& directive : script.directives) {
    at_position(directive.where, [&] {
      const CommandLine given = parse(usage, directive.arguments);
      for (const auto& [name, value] : given.options) apply(name, value);
      for (const std::string& word : given.operands) {
        report(
            program_invocation_short_name,
            located(directive.where, fmt::format("{} has no effect: it belongs to no option.", quote(word))));
      }
    });
  }
  for (const auto& [name, value] : line.options) apply(name, value);
}

}  // namespace berth::cli
