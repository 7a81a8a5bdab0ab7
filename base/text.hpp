#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace berth {

struct Line {
  std::size_t number;
  std::string_view text;
};

std::string_view without_byte_order_mark(std::string_view text);

// The lines of a config file that hold anything, trimmed, and without their comments.
std::vector<Line> content_lines(std::string_view text, std::string_view comment_marks = "#");

std::vector<std::string_view> split(std::string_view text, char separator);
std::vector<std::string_view> words(std::string_view text);
std::string_view trim(std::string_view text);
// Of an Error's text, this is the cause without the remedy.
inline std::string_view first_line(std::string_view text) { return text.substr(0, text.find('\n')); }
std::string lower_case(std::string_view text);
std::string upper_case(std::string_view text);
bool same_ignoring_case(std::string_view a, std::string_view b);

// "name=value" as its two trimmed halves; without a "=" there is no value.
struct Assignment {
  std::string_view name;
  std::optional<std::string_view> value;
};
Assignment split_assignment(std::string_view text);

// A decimal integer that fills the whole text.
std::optional<std::int64_t> parse_integer(std::string_view text);
// The same with a fraction or an exponent. Only finite numbers count.
std::optional<double> parse_number(std::string_view text);

// A user's text for a message: in quotes, with control characters escaped, and cut if long.
std::string quote(std::string_view text);

// Replaces each control character with "_".
std::string printable(std::string_view text);

// Quotes the text, if need be, so that a POSIX shell reads it as one word.
std::string shell_word(std::string_view text);

// "1 host", "2 hosts"
std::string counted(std::int64_t count, std::string_view noun);

// "a, b and c". A long list ends in "and 5 more".
std::string listed(const std::vector<std::string>& items, std::string_view conjunction = "and");

// Gives "0-2,5" for 0, 1, 2 and 5. The numbers must be sorted.
std::string number_ranges(const std::vector<int>& numbers, std::string_view separator = ",");

// The position of the text among the names, whatever its letter case.
std::optional<std::size_t> find_name(std::span<const std::string_view> names, std::string_view text);

// The same for names in the order of an enum.
template <class Enum>
std::optional<Enum> find_enum(std::span<const std::string_view> names, std::string_view text) {
  const auto position = find_name(names, text);
  return position ? std::optional(static_cast<Enum>(*position)) : std::nullopt;
}

// Escapes the text for HTML and XML, as content or as an attribute's value.
std::string markup_text(std::string_view text);

}  // namespace berth
