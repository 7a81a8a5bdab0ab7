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
  // "json" or "resources,l", which code asks for by the first name; or ",l", which it asks for as "-l".
  const char* names;
  // What its value is called in the help. Null for a flag.
  const char* value;
  const char* help;
};

inline constexpr Option json_option{"json", nullptr, "print JSON"};
inline constexpr std::size_t any_number = std::numeric_limits<std::size_t>::max();

enum class Syntax {
  gnu,
  // The first operand ends the options.
  options_first,
  // The same, and long options take one dash, as mpirun's do. A value called "[=X]" may be left out, and one
  // called "X Y" is two words, which come as "X=Y".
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
  // In the order given.
  std::vector<std::pair<std::string, std::string>> options;
  Arguments operands;

  bool has(std::string_view name) const { return value(name).has_value(); }
  // The last one given.
  std::optional<std::string> value(std::string_view name) const;
  std::string required(std::string_view name) const;
};

// Not a fault: main prints the text and exits with 0.
struct HelpWanted {
  std::string text;
};

CommandLine parse(const Usage& usage, const Arguments& arguments);

struct Subcommand {
  std::string_view name;
  int (*run)(const Arguments&);
  // Empty for one that only berth itself calls.
  std::string_view summary;
};

// Runs the subcommand that the first argument names. `usage` needs no options.
int dispatch(const Usage& usage, std::span<const Subcommand> subcommands, const Arguments& arguments);

}  // namespace berth::cli
