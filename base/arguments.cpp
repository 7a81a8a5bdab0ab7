#include "base/arguments.hpp"

#include <utility>

namespace berth {

SplitArguments split_arguments(std::string_view text, Quoting quoting) {
  const std::string_view separators = quoting == Quoting::shell ? " \t\n\v\f\r" : " \t";
  Arguments found;
  char open_quote = '\0';
  bool in_word = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    const bool separates = open_quote == '\0' && separators.find(letter) != std::string_view::npos;
    if (!std::exchange(in_word, !separates) && !separates) found.emplace_back();
    const bool escapes =
        quoting == Quoting::shell && letter == '\\' && at + 1 < text.size() &&
        (open_quote == '\0' || (open_quote == '"' && text.find_first_of("\"\\$`", at + 1) == at + 1));
    if (escapes) {
      found.back() += text[++at];
    } else if (open_quote == '\0' ? letter == '"' || letter == '\'' : letter == open_quote) {
      open_quote = open_quote == '\0' ? letter : '\0';
    } else if (!separates) {
      found.back() += letter;
    }
  }
  return {std::move(found), open_quote != '\0'};
}

}  // namespace berth
