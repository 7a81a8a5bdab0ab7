#include "base/text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <strings.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <charconv>
#include <cmath>

#include "base/whole_number.hpp"

namespace berth {
namespace {
constexpr std::string_view blanks = " \t\r\n\f\v";

}  // namespace

std::string_view without_byte_order_mark(std::string_view text) {
  constexpr std::string_view mark = "\xEF\xBB\xBF";
  return text.starts_with(mark) ? text.substr(mark.size()) : text;
}

std::vector<Line> content_lines(std::string_view text, std::string_view comment_marks) {
  text = without_byte_order_mark(text);
  std::vector<Line> lines;
  for (std::size_t number = 1; !text.empty(); ++number) {
    const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    const std::string_view content = trim(line.substr(0, line.find_first_of(comment_marks)));
    if (!content.empty()) lines.push_back({number, content});
    text.remove_prefix(line.size());
    if (text.starts_with('\r')) text.remove_prefix(1);
    if (text.starts_with('\n')) text.remove_prefix(1);
  }
  return lines;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (auto end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
    pieces.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  pieces.push_back(text);
  return pieces;
}

std::vector<std::string_view> words(std::string_view text) {
  std::vector<std::string_view> found;
  for (text = trim(text); !text.empty(); text = trim(text.substr(found.back().size()))) {
    found.push_back(text.substr(0, text.find_first_of(blanks)));
  }
  return found;
}

std::string_view trim(std::string_view text) {
  const auto first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::string lower_case(std::string_view text) { return boost::algorithm::to_lower_copy(std::string(text)); }

std::string upper_case(std::string_view text) { return boost::algorithm::to_upper_copy(std::string(text)); }

bool same_ignoring_case(std::string_view a, std::string_view b) {
  return a.size() == b.size() && (a.empty() || ::strncasecmp(a.data(), b.data(), a.size()) == 0);
}

Assignment split_assignment(std::string_view text) {
  const auto equals = text.find('=');
  if (equals == std::string_view::npos) return {trim(text), std::nullopt};
  return {trim(text.substr(0, equals)), trim(text.substr(equals + 1))};
}

std::optional<std::int64_t> parse_integer(std::string_view text) {
  return whole_number_in(text, std::numeric_limits<std::int64_t>::min());
}

std::optional<double> parse_number(std::string_view text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc{} || end != text.end() || !std::isfinite(number)) return std::nullopt;
  return number;
}

std::string quote(std::string_view text) {
  constexpr std::size_t longest = 200;
  return fmt::format("{:?}{}", text.substr(0, longest), text.size() > longest ? "..." : "");
}

std::string printable(std::string_view text) {
  std::string safe(text);
  std::ranges::replace_if(
      safe, [](unsigned char c) { return c < ' ' || c == '\x7f'; }, '_');
  return safe;
}

std::string shell_word(std::string_view text) {
  const auto plain = [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view("_-./,:").find(static_cast<char>(c)) != std::string_view::npos;
  };
  if (!text.empty() && std::ranges::all_of(text, plain)) return std::string(text);
  return "'" + boost::algorithm::replace_all_copy(std::string(text), "'", R"('\'')") + "'";
}

std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string listed(const std::vector<std::string>& items, std::string_view conjunction) {
  constexpr std::ptrdiff_t most_shown = 8;
  if (items.size() < 2) return items.empty() ? "" : items.front();
  const std::ptrdiff_t shown = std::min(std::ssize(items) - 1, most_shown);
  const std::ptrdiff_t rest = std::ssize(items) - shown;
  return fmt::format("{} {} {}", fmt::join(items.begin(), items.begin() + shown, ", "), conjunction,
                     rest == 1 ? items.back() : fmt::format("{} more", rest));
}

std::string number_ranges(const std::vector<int>& numbers, std::string_view separator) {
  std::vector<std::string> ranges;
  for (auto first = numbers.begin(); first != numbers.end();) {
    auto last = std::adjacent_find(first, numbers.end(), [](int a, int b) { return b != a + 1; });
    if (last == numbers.end()) --last;
    ranges.push_back(first == last ? std::to_string(*first) : fmt::format("{}-{}", *first, *last));
    first = last + 1;
  }
  return fmt::to_string(fmt::join(ranges, separator));
}

std::optional<std::size_t> find_name(std::span<const std::string_view> names, std::string_view text) {
  const auto found =
      std::ranges::find_if(names, [&](std::string_view name) { return same_ignoring_case(name, text); });
  return found == names.end() ? std::nullopt : std::optional<std::size_t>(found - names.begin());
}

std::string markup_text(std::string_view text) {
  std::string safe;
  for (const char c : text) {
    if (std::string_view("&<>\"'").find(c) != std::string_view::npos) {
      safe += fmt::format("&#{};", static_cast<int>(c));
    } else {
      // XML has no way to write most control characters.
      safe += std::iscntrl(static_cast<unsigned char>(c)) != 0 ? ' ' : c;
    }
  }
  return safe;
}

}  // namespace berth
