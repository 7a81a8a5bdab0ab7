#include "queue/path_variables.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/replace.hpp>
#include <cctype>
#include <utility>

#include "base/error.hpp"

namespace berth {
namespace {

std::string_view leading_variable_name(std::string_view text) {
  if (!text.empty() && std::isdigit(static_cast<unsigned char>(text.front())) != 0) return {};
  return {text.begin(),
          std::ranges::find_if(text, [](unsigned char c) { return std::isalnum(c) == 0 && c != '_'; })};
}

// Given a text that starts with "$", returns the "$" with its name, or with all that its braces or
// parentheses hold.
std::string_view leading_reference(std::string_view text) {
  if (!text.starts_with("${") && !text.starts_with("$("))
    return text.substr(0, 1 + leading_variable_name(text.substr(1)).size());
  const char close = text[1] == '{' ? '}' : ')';
  int depth = 0;
  for (std::size_t at = 1; at < text.size(); ++at) {
    if (text[at] == text[1]) ++depth;
    if (text[at] == close && --depth == 0) return text.substr(0, at + 1);
  }
  return text;
}

class Expander {
 public:
  explicit Expander(const VariableLookup& lookup) : lookup_(lookup) {}

  std::string expand(std::string_view pattern, int depth = 0) {
    std::string text;
    while (!pattern.empty()) {
      if (pattern.starts_with("\\$")) {
        pattern.remove_prefix(1);
      } else if (pattern.starts_with('$')) {
        const std::string_view reference = leading_reference(pattern);
        const auto value = value_of(reference, depth);
        if (!value && reference != "$") unexpanded.emplace_back(reference);
        text += value.value_or(std::string(reference));
        pattern.remove_prefix(reference.size());
        continue;
      }
      text += pattern.front();
      pattern.remove_prefix(1);
    }
    return text;
  }

  std::vector<std::string> unexpanded;

 private:
  // A queue's server expands its users' patterns, so no pattern may take long. A step is about one byte that
  // is copied or compared.
  void spend(std::size_t steps) {
    constexpr std::size_t most_steps = 1 << 24;
    if ((steps_ += steps) > most_steps)
      throw Error("the variables in an output path are too long to expand.", "Use shorter ones, or fewer.");
  }

  // For the operators %, %%, # and ##.
  std::string without_match(const std::string& value, std::string_view operation,
                            const std::string& pattern) {
    const bool from_end = operation.front() == '%';
    for (std::size_t step = 0; step <= value.size(); ++step) {
      const std::size_t length = operation.size() == 2 ? value.size() - step : step;
      const std::size_t start = from_end ? value.size() - length : 0;
      spend(length * (pattern.size() + 1));
      if (::fnmatch(pattern.c_str(), value.substr(start, length).c_str(), 0) == 0)
        return std::string(value).erase(start, length);
    }
    return value;
  }

  std::optional<std::string> named(std::string_view name) {
    auto value = !name.empty() && name == leading_variable_name(name) ? lookup_(name) : std::nullopt;
    if (value) spend(value->size());
    return value;
  }

  std::optional<std::string> value_of(std::string_view reference, int depth) {
    constexpr int deepest = 8;
    if (!reference.starts_with("${")) return named(reference.substr(1));
    if (!reference.ends_with('}') || depth == deepest) return std::nullopt;
    const std::string_view inside = reference.substr(2, reference.size() - 3);
    if (inside.starts_with('#')) {
      const auto value = named(inside.substr(1));
      return value ? std::optional(std::to_string(value->size())) : std::nullopt;
    }
    const std::string_view name = leading_variable_name(inside);
    return name.empty() ? std::nullopt : modified(named(name), inside.substr(name.size()), depth);
  }

  // `rest` is what follows the name within the braces.
  std::optional<std::string> modified(std::optional<std::string> value, std::string_view rest, int depth) {
    if (rest.empty()) return value;
    constexpr std::array<std::string_view, 10> operations = {"%%", "%",  "##", "#",  ":-",
                                                             "-",  ":=", "=",  ":+", "+"};
    const auto* const operation =
        std::ranges::find_if(operations, [&](std::string_view each) { return rest.starts_with(each); });
    if (operation == operations.end()) return std::nullopt;
    const auto word = [&] { return expand(rest.substr(operation->size()), depth + 1); };
    if (rest.front() == '%' || rest.front() == '#')
      return value ? std::optional(without_match(*value, *operation, word())) : std::nullopt;
    const bool has_value = value && !(rest.front() == ':' && value->empty());
    if (operation->back() == '+') return has_value ? word() : "";
    return has_value ? *value : word();
  }

  const VariableLookup& lookup_;
  std::size_t steps_ = 0;
};

}  // namespace

ExpandedPath expand_variables(std::string_view pattern, const VariableLookup& lookup) {
  Expander expander(lookup);
  return {expander.expand(pattern), std::move(expander.unexpanded)};
}

std::string literal_pattern(std::string_view text) {
  return boost::algorithm::replace_all_copy(std::string(text), "$", "\\$");
}

}  // namespace berth
