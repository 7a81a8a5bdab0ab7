#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace berth {

// The words of a command line.
using Arguments = std::vector<std::string>;

enum class Quoting {
  // As in a #PBS directive: blanks and tabs separate words, and a backslash is an ordinary character.
  pbs,
  // As in a POSIX shell: any white space separates words, and a backslash escapes the next character.
  shell
};

struct SplitArguments {
  Arguments words;
  bool has_unclosed_quote = false;
};

// Splits the text into words, except within single or double quotes, which are removed. Nothing is expanded.
SplitArguments split_arguments(std::string_view text, Quoting quoting = Quoting::pbs);

}  // namespace berth
