#include "cli/pbs/handover.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <limits>

#include "base/fd.hpp"
#include "base/text.hpp"
#include "cli/pbs/dialect.hpp"
#include "cli/pbs/job_script.hpp"
#include "queue/wrapped_script.hpp"

namespace berth::cli {
namespace {

// The options that take a value in Torque 6.1's commands. berth's own parser knows only berth's options.
constexpr std::string_view qsub_value_options = "aAbcCdDeFijJkKlLmMNopPqrStTuvwW";
constexpr std::string_view qstat_value_options = "EuWF";

struct ShortOption {
  char letter;
  std::string value;
};

struct ScannedLine {
  std::vector<ShortOption> options;
  Arguments operands;
  // A command follows "--".
  bool has_command = false;

  std::optional<std::string> value(char letter) const {
    std::optional<std::string> last;
    for (const ShortOption& option : options) {
      if (option.letter == letter) last = option.value;
    }
    return last;
  }
};

// Reads the words as getopt would. A long option, such as --version, counts as the option '-'.
ScannedLine scan_options(const Arguments& arguments, std::string_view value_options) {
  ScannedLine line;
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    const std::string& word = arguments[index];
    if (word == "--") {
      line.has_command = index + 1 < arguments.size();
      break;
    }
    if (word.size() < 2 || word.front() != '-') {
      line.operands.push_back(word);
      continue;
    }
    const auto with_value = word[1] == '-' ? 1 : word.find_first_of(value_options);
    for (const char letter : word.substr(1, with_value - 1)) line.options.push_back({letter, ""});
    if (with_value == std::string::npos) continue;
    std::string value = word.substr(with_value + 1);
    if (value.empty() && index + 1 < arguments.size()) value = arguments[++index];
    line.options.push_back({word[with_value], std::move(value)});
  }
  return line;
}

bool assigns(std::string_view list, std::string_view name) {
  return std::ranges::any_of(split(list, ','), [&](std::string_view item) {
    return same_ignoring_case(split_assignment(item).name, name);
  });
}

bool has_pbs_pro_option(const ScannedLine& line) {
  return std::ranges::any_of(line.options, [](const ShortOption& option) {
    return (option.letter == 'l' && assigns(option.value, "select")) ||
           (option.letter == 'W' && assigns(option.value, "block")) ||
           (option.letter == 'k' && option.value.find('d') != std::string::npos);
  });
}

// OpenPBS has none of these options and resources. berth_cerequirements is the marker that berth's hook for
// BLAH puts into a grid job's script (jdl/blah.hpp).
bool has_torque_option(const ScannedLine& line) {
  constexpr auto resources = std::to_array<std::string_view>(
      {"procs", "nmatchpolicy", "naccesspolicy", "sharedcontexts", "berth_cerequirements"});
  return std::ranges::any_of(line.options, [&](const ShortOption& option) {
    const auto assigns_this = [&](std::string_view name) { return assigns(option.value, name); };
    return std::string_view("dFntw").find(option.letter) != std::string_view::npos ||
           (option.letter == 'W' && assigns_this("x")) ||
           (option.letter == 'l' && std::ranges::any_of(resources, assigns_this));
  });
}

using OptionTest = bool (*)(const ScannedLine&);

std::string peek_at_script(const Arguments& operands) {
  if (operands.empty() || operands.front() == "-") {
    std::string text = read_up_to(STDIN_FILENO, std::numeric_limits<std::size_t>::max(), "the script");
    if (::dup2(memory_file(text).get(), STDIN_FILENO) < 0) throw_errno("keep the script");
    return text;
  }
  // Any other kind of file could be read only once, and Torque refuses it.
  std::error_code absent;
  if (!std::filesystem::is_regular_file(operands.front(), absent)) return {};
  const Fd file(::open(operands.front().c_str(), O_RDONLY | O_CLOEXEC));
  // Directives are at the top, and a script may carry much data below them.
  return file ? read_up_to(file.get(), mebibytes(1), operands.front()) : "";
}

bool has_directive(const std::string& script, const std::string& prefix, OptionTest test) {
  try {
    return std::ranges::any_of(parse_job_script(script, "", prefix).directives, [&](const Directive& each) {
      return test(scan_options(each.arguments, qsub_value_options));
    });
  } catch (const Error&) {
    return false;
  }
}

// Whether the command line or the script's directives pass the test.
bool job_has(const ScannedLine& line, OptionTest test) {
  if (test(line)) return true;
  const bool reads_no_script =
      line.has_command || line.value('-') || (line.value('I') && line.operands.empty());
  return !reads_no_script &&
         has_directive(peek_at_script(line.operands),
                       line.value('C').value_or(variable("PBS_DPREFIX").value_or("#PBS")), test);
}

bool is_pbs_pro_job(const Arguments& arguments) {
  const ScannedLine line = scan_options(arguments, qsub_value_options);
  return line.has_command || job_has(line, has_pbs_pro_option);
}

bool is_in_torque_dialect(std::string_view command, const Arguments& arguments) {
  if (command == "qsub") return job_has(scan_options(arguments, qsub_value_options), has_torque_option);
  if (command != "pbsdsh") return false;
  // The program's own options follow its name, so only the words before it count.
  Arguments options;
  for (std::size_t index = 0; index < arguments.size() && arguments[index].starts_with('-'); ++index) {
    options.push_back(arguments[index]);
    if (arguments[index] == "-c" || arguments[index] == "-n")
      options.push_back(++index < arguments.size() ? arguments[index] : "");
  }
  return is_in_wrapped_job() ||
         std::ranges::any_of(scan_options(options, "cnhe").options, [](const ShortOption& option) {
           return std::string_view("eEhu").find(option.letter) != std::string_view::npos;
         });
}

}  // namespace

bool is_in_pbs_pro_dialect(std::string_view command, const Arguments& arguments) {
  // Torque's pbsdsh needs a node file with a line for each slot, where PBS Pro's has one for each rank.
  if (command == "pbsdsh") return is_in_wrapped_job();
  if (command != "qsub" && command != "qstat") return false;
  if (chosen_dialect() == Dialect::pbs_pro) return true;
  return command == "qsub" ? is_pbs_pro_job(arguments)
                           : scan_options(arguments, qstat_value_options).value('F').has_value();
}

bool is_in_other_dialect(Manager manager, std::string_view command, const Arguments& arguments) {
  return (manager == Manager::torque ? is_in_pbs_pro_dialect : is_in_torque_dialect)(command, arguments);
}

}  // namespace berth::cli
