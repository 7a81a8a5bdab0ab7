#include "maui_policy/config/setting.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/replace.hpp>
#include <utility>

#include "base/text.hpp"

namespace berth {
namespace {

// "name[index]" as NAME and index.
std::pair<std::string, std::string> split_index(std::string_view text, const SourcePosition& where) {
  const auto open = text.find('[');
  const std::string_view name = text.substr(0, open);
  const bool printable = std::ranges::all_of(text, [](unsigned char c) { return c > ' ' && c != 0x7F; });
  if (name.empty() || !printable || (open != std::string_view::npos && !text.ends_with(']'))) {
    throw Error(where, fmt::format("{} is not a name.", quote(text)),
                "A line reads like FSDEPTH 7, or USERCFG[alice] MAXJOB=4 with no blank in the brackets.");
  }
  return {upper_case(name),
          std::string(open == std::string_view::npos ? "" : text.substr(open + 1, text.size() - open - 2))};
}

// Splits at blanks, but not within quotes or beside "=" and ",". Drops the quotes.
std::vector<std::string> attribute_words(std::string_view text) {
  std::vector<std::string> found;
  char open_quote = 0;
  bool after_blank = true;
  for (const char c : text) {
    if (c == open_quote || (open_quote == 0 && (c == '"' || c == '\''))) {
      open_quote = open_quote == 0 ? c : '\0';
    } else if (open_quote == 0 && (c == ' ' || c == '\t')) {
      after_blank = true;
    } else {
      const bool continues = !found.empty() && (c == '=' || c == ',' || found.back().ends_with(',') ||
                                                found.back().ends_with('='));
      if (std::exchange(after_blank, false) && !continues) found.emplace_back();
      found.back() += c;
    }
  }
  return found;
}

void add_attributes(std::vector<Setting>& settings, Setting setting, std::string_view text) {
  const auto attributes = attribute_words(text);
  if (attributes.empty()) settings.push_back(setting);
  for (const std::string& word : attributes) {
    const auto [name, value] = split_assignment(word);
    std::tie(setting.attribute, setting.qualifier) = split_index(name, setting.where);
    setting.value = value.value_or("");
    settings.push_back(setting);
  }
}

}  // namespace

std::string Setting::label() const { return attribute.empty() ? parameter : parameter + " " + attribute; }

bool Setting::is_default() const {
  // Sites do call a queue, a QOS or an account "default", so for those only capitals have the special
  // meaning.
  const bool may_be_a_name = parameter == "CLASSCFG" || parameter == "QOSCFG" || parameter == "ACCOUNTCFG";
  return may_be_a_name ? index == "DEFAULT" : same_ignoring_case(index, "DEFAULT");
}

std::string Setting::key() const {
  return fmt::format("{}[{}][{}]", label(), index == "0" ? "" : index, qualifier);
}

bool Setting::adds_up() const {
  return attribute.ends_with("LIST") || attribute.ends_with("FLAGS") || attribute == "GRES" ||
         parameter == "ADMIN1" || parameter == "RESOURCELIMITPOLICY" || parameter == "NODEAVAILABILITYPOLICY";
}

void Setting::refuse(std::string_view remedy) const {
  throw Error(where,
              value.empty() ? label() + " has no value." : fmt::format("{} is {}.", label(), quote(value)),
              remedy);
}

double Setting::number() const {
  const auto parsed = parse_number(value.starts_with('+') ? std::string_view(value).substr(1) : value);
  if (!parsed) refuse("Give a number.");
  return *parsed;
}

std::int64_t Setting::count(std::int64_t least, std::int64_t most) const {
  const auto parsed = parse_integer(value);
  if (!parsed || *parsed < least || *parsed > most)
    refuse(fmt::format("Give a whole number from {} to {}.", least, most));
  return *parsed;
}

Seconds Setting::duration() const {
  return at_position(where, [this] { return parse_duration(value, label()); });
}

bool Setting::boolean() const {
  constexpr std::array<std::string_view, 8> names = {"TRUE", "FALSE", "ON", "OFF", "YES", "NO", "1", "0"};
  return choice(names) % 2 == 0;
}

std::vector<std::string> Setting::list(std::string_view separators) const {
  std::string spaced = value;
  std::ranges::replace_if(
      spaced, [&](char c) { return separators.find(c) != std::string_view::npos; }, ' ');
  const auto found = words(spaced);
  return {found.begin(), found.end()};
}

std::size_t Setting::choice(std::span<const std::string_view> names) const {
  const auto position = find_name(names, value);
  if (!position) refuse("Use " + listed({names.begin(), names.end()}, "or") + ".");
  return *position;
}

std::vector<std::pair<SourcePosition, std::string>> logical_lines(std::string_view text,
                                                                  const std::string& file) {
  std::vector<std::pair<SourcePosition, std::string>> lines;
  std::size_t continued_on = 0;
  for (const Line& line : content_lines(text)) {
    if (line.text.find('\0') != std::string_view::npos)
      throw Error({file, line.number}, "this line holds a NUL byte.", "Save the file as plain UTF-8 text.");
    if (line.number != continued_on) lines.emplace_back(SourcePosition{file, line.number}, "");
    std::string& joined = lines.back().second;
    // Lines that are pasted from a web page have no-break spaces, which would hide a setting's name.
    joined += boost::algorithm::replace_all_copy(std::string(line.text), "\u00A0", " ");
    if (joined.ends_with('\\')) {
      joined.back() = ' ';
      continued_on = line.number + 1;
    }
  }
  std::erase_if(lines, [](const auto& line) { return trim(line.second).empty(); });
  return lines;
}

std::vector<Setting> read_settings(std::string_view text, const std::string& file) {
  std::vector<Setting> settings;
  for (const auto& [where, line] : logical_lines(text, file)) {
    const std::string_view name = trim(line).substr(0, trim(line).find_first_of(" \t="));
    std::string_view rest = trim(trim(line).substr(name.size()));
    if (rest.starts_with('=')) rest = trim(rest.substr(1));
    Setting setting{where};
    std::tie(setting.parameter, setting.index) = split_index(name, where);
    if (setting.parameter.ends_with("CFG")) {
      add_attributes(settings, setting, rest);
    } else {
      setting.value = fmt::to_string(fmt::join(attribute_words(rest), " "));
      settings.push_back(std::move(setting));
    }
  }
  return settings;
}

bool may_hold_a_key(std::string_view parameter) {
  return std::ranges::any_of(std::array{"CLIENTCFG", "AMCFG", "RMCFG", "SCHEDCFG", "BANK"},
                             [&](const char* name) { return parameter.starts_with(name); });
}

}  // namespace berth
