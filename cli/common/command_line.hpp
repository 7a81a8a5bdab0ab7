#pragma once

#include <cstddef>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/arguments.hpp"

namespace berth::cli {

struct Option {
  // The long and the short name, as in "json" or "resources,l". Code asks for an option by its long name. One
  // that has only a short name, such as ",l", is asked for as "-l".
  const char* names;
  // What the help calls the option's value. It is null for a flag.
  const char* value;
  // It is null for an option that the help leaves out.
  const char* help;
};

inline constexpr Option json_option{"json", nullptr, "print JSON"};
inline constexpr std::size_t any_number = std::numeric_limits<std::size_t>::max();

enum class Syntax {
  gnu,
  // The first operand ends the options.
  options_first,
  // As options_first, but long options take one dash, as mpirun's do. A value that the help calls "[=X]" may
  // be left out. One that it calls "X Y" is two words, which the command receives as "X=Y".
  one_dash
};

struct Usage {
  std::string_view synopsis;
  std::string_view summary;
  std::string_view example;
  std::vector<Option> options;
  std::size_t fewest_operands = 0;
  std::size_t most_operands = 0;
  Syntax syntax = Syntax::gnu;
};

struct CommandLine {
  // Each option's name and value, in the order in which they were given.
  std::vector<std::pair<std::string, std::string>> options;
  Arguments operands;

  bool has(std::string_view name) const { return value(name).has_value(); }
  // The value of the option's last occurrence.
  std::optional<std::string> value(std::string_view name) const;
  std::string required(std::string_view name) const;
};

// parse() throws this for --help. It is not a fault: main prints the text and exits with 0.
struct HelpWanted {
  std::string text;
};

CommandLine parse(const Usage& usage, const Arguments& arguments);

struct Subcommand {
  std::string_view name;
  int (*run)(const Arguments&);
  // This is empty for a subcommand that only berth itself calls, which the help then leaves out.
  std::string_view summary;
};

// Runs the subcommand that the first argument names. `usage` needs no options.
int dispatch(const Usage& usage, std::span<const Subcommand> subcommands, const Arguments& arguments);

}  // namespace berth::cli
