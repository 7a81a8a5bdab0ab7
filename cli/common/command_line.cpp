#include "cli/common/command_line.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/program_options/parsers.hpp>
#include <boost/program_options/value_semantic.hpp>
#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"

namespace berth::cli {
namespace po = boost::program_options;
namespace {

std::string help_text(const Usage& usage, std::string_view list) {
  return fmt::format("usage: {}\n\n{}\n\n{}{}Example:\n  {}\n", usage.synopsis, usage.summary, list,
                     list.empty() ? "" : "\n", usage.example);
}

std::string option_list(const Usage& usage) {
  std::string list;
  for (const Option& option : usage.options) {
    if (option.help == nullptr) continue;
    const auto names = split(option.names, ',');
    std::vector<std::string> spellings;
    if (names.size() > 1) spellings.push_back(fmt::format("-{}", names.back()));
    if (!names.front().empty())
      spellings.push_back(fmt::format("{}{}", usage.syntax == Syntax::one_dash ? "-" : "--", names.front()));
    const std::string_view value = option.value != nullptr ? option.value : "";
    const auto form =
        fmt::format("{}{}{}", fmt::join(spellings, ", "), value.starts_with("[=") ? "" : " ", value);
    list += fmt::format("  {:26} {}\n", form, option.help);
  }
  return list;
}

std::vector<po::option> rest_as_operands(std::vector<std::string>& rest) {
  std::vector<po::option> operands;
  // Boost also calls this with one word, to ask whether an option's value is itself an option.
  if (rest.size() < 2 || rest.front().starts_with('-')) return operands;
  for (const std::string& word : std::exchange(rest, {})) {
    operands.emplace_back("", std::vector{word});
    // Boost's mark for a word after "--": an option before it must not take it as a value.
    operands.back().position_key = std::numeric_limits<int>::max();
  }
  return operands;
}

// Boost would read "-noflag" as "-n oflag", and has no options of two values.
std::vector<po::option> take_one_dash_option(const Usage& usage, std::vector<std::string>& rest) {
  const std::string word = rest.front();
  if (!word.starts_with('-') || word == "-" || word == "--" || word == "--help")
    return rest_as_operands(rest);
  const auto equals = word.find('=');
  const std::string spelling = word.substr(0, equals);
  const std::string name = spelling.substr(word[1] == '-' ? 2 : 1);
  const auto option = std::ranges::find_if(usage.options, [&](const Option& each) {
    return !name.empty() && std::ranges::count(split(each.names, ','), name) > 0;
  });
  if (option == usage.options.end()) throw po::unknown_option(spelling);
  std::vector<std::string> values;
  if (equals != std::string::npos) values.push_back(word.substr(equals + 1));
  const std::string_view form = option->value != nullptr ? option->value : "";
  std::size_t needed = form.starts_with("[=") ? 0 : words(form).size();
  auto next = rest.begin() + 1;
  if (values.empty() && needed > 0 && next != rest.end()) values.push_back(*next++);
  // As in MPICH and Intel MPI, NAME=VALUE in one word stands for both values.
  if (needed == 2 && !values.empty() && values.front().find('=') != std::string::npos) needed = 1;
  if (values.size() < needed && next != rest.end()) values.push_back(*next++);
  if (values.size() < needed) throw po::error(fmt::format("{} needs {}", spelling, form));
  if (form.empty() && !values.empty()) throw po::error(fmt::format("{} takes no value", spelling));
  rest.erase(rest.begin(), next);
  if (!form.empty()) values = {fmt::to_string(fmt::join(values, "="))};
  const std::string_view long_name = split(option->names, ',').front();
  return {{long_name.empty() ? "-" + name : std::string(long_name), values}};
}

po::parsed_options run_parser(const Usage& usage, const po::options_description& known,
                              const Arguments& arguments) {
  namespace style = po::command_line_style;
  po::command_line_parser parser(arguments);
  parser.options(known).style(style::unix_style ^ style::allow_guessing);
  if (usage.syntax == Syntax::options_first) parser.extra_style_parser(rest_as_operands);
  if (usage.syntax == Syntax::one_dash)
    parser.extra_style_parser(
        [&](std::vector<std::string>& rest) { return take_one_dash_option(usage, rest); });
  try {
    return parser.run();
  } catch (const po::unknown_option& fault) {
    throw Error(fmt::format("the option {} is not supported.", fault.get_option_name()),
                "--help lists the options.");
  } catch (const po::error& fault) {
    throw Error(fmt::format("{}.", fault.what()), fmt::format("usage: {}", usage.synopsis));
  }
}

}  // namespace

std::optional<std::string> CommandLine::value(std::string_view name) const {
  const auto found =
      std::find_if(options.rbegin(), options.rend(), [&](const auto& o) { return o.first == name; });
  return found == options.rend() ? std::nullopt : std::optional(found->second);
}

std::string CommandLine::required(std::string_view name) const {
  if (auto given = value(name)) return *std::move(given);
  throw Error(fmt::format("the option --{} is missing.", name), "--help shows an example.");
}

CommandLine parse(const Usage& usage, const Arguments& arguments) {
  po::options_description known;
  known.add_options()("help", "");
  for (const Option& option : usage.options) {
    if (option.value != nullptr) {
      known.add_options()(option.names, po::value<std::string>(), "");
    } else {
      known.add_options()(option.names, "");
    }
  }
  CommandLine line;
  for (const po::option& given : run_parser(usage, known, arguments).options) {
    std::string value = given.value.empty() ? "" : given.value.front();
    if (given.string_key.empty()) {
      line.operands.push_back(std::move(value));
    } else {
      line.options.emplace_back(given.string_key, std::move(value));
    }
  }
  if (line.has("help")) throw HelpWanted{help_text(usage, option_list(usage))};
  const std::string synopsis = fmt::format("usage: {}", usage.synopsis);
  if (line.operands.size() < usage.fewest_operands) throw Error("an argument is missing.", synopsis);
  if (line.operands.size() > usage.most_operands) {
    throw Error(fmt::format("the argument {} is not expected.", quote(line.operands[usage.most_operands])),
                synopsis);
  }
  return line;
}

int dispatch(const Usage& usage, std::span<const Subcommand> subcommands, const Arguments& arguments) {
  if (arguments.empty()) throw Error("a command is missing.", "--help lists the commands.");
  if (arguments.front() == "--help" || arguments.front() == "-h" || arguments.front() == "help") {
    std::string list;
    for (const Subcommand& command : subcommands) {
      if (!command.summary.empty()) list += fmt::format("  {:10} {}\n", command.name, command.summary);
    }
    throw HelpWanted{help_text(usage, list)};
  }
  const auto command = std::ranges::find(subcommands, arguments.front(), &Subcommand::name);
  if (command == subcommands.end()) {
    throw Error(fmt::format("the command {} is not supported.", quote(arguments.front())),
                "--help lists the commands.");
  }
  return command->run({arguments.begin() + 1, arguments.end()});
}

}  // namespace berth::cli
