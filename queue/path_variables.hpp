#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// The variables in qsub's -o and -e. Torque's mom expands them with wordexp(3) in the job's environment. That
// function cannot be used here: it reads only this process's environment, and it also splits words, matches
// file names and removes quotes, which would change paths that hold no variable at all.
namespace berth {

// Gives nothing for a variable that is not set.
using VariableLookup = std::function<std::optional<std::string>(std::string_view name)>;

struct ExpandedPath {
  std::string text;
  // The parts that have stayed as they were written: unset variables, commands and unsupported forms.
  std::vector<std::string> unexpanded;
};

// Expands $NAME, ${NAME} and ${#NAME}, and ${NAME OPERATOR WORD} with the shell's operators -, =, +, :-, :=,
// :+, %, %%, # and ##. "\$" is a plain dollar sign. No command is ever run, and no value is expanded again.
ExpandedPath expand_variables(std::string_view pattern, const VariableLookup& lookup);

// The pattern that expands to just this text.
std::string literal_pattern(std::string_view text);

}  // namespace berth
