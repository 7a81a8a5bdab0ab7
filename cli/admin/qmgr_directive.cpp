#include "cli/admin/qmgr_directive.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/text.hpp"

namespace berth::cli {
namespace {

// These are in the order of their enums.
constexpr auto command_names =
    std::to_array<std::string_view>({"create", "delete", "set", "unset", "list", "print", "quit"});
constexpr auto object_names = std::to_array<std::string_view>({"server", "queue", "node"});

// Splits at a separator that is outside quotes. A "#" outside quotes ends the text.
std::vector<std::string_view> split_unquoted(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  char open_quote = 0;
  std::size_t start = 0;
  std::size_t end = 0;
  for (; end < text.size() && (open_quote != 0 || text[end] != '#'); ++end) {
    const char c = text[end];
    if (c == open_quote || (open_quote == 0 && (c == '"' || c == '\'')))
      open_quote = open_quote == 0 ? c : '\0';
    if (open_quote != 0 || c != separator) continue;
    parts.push_back(trim(text.substr(start, end - start)));
    start = end + 1;
  }
  if (open_quote != 0) throw Error(fmt::format("{} has a quote that is not closed.", quote(text)));
  parts.push_back(trim(text.substr(start, end - start)));
  std::erase(parts, "");
  return parts;
}

std::string_view take_word(std::string_view& text) {
  const std::string_view word = text.substr(0, text.find_first_of(" \t"));
  text = trim(text.substr(word.size()));
  return word;
}

template <class Enum>
Enum abbreviated(std::span<const std::string_view> names, std::string_view word) {
  const auto found =
      std::ranges::find_if(names, [&](std::string_view name) { return name.starts_with(lower_case(word)); });
  if (word.empty() || found == names.end())
    throw Error(fmt::format("{} is not supported here.", quote(word)),
                "Use " + listed({names.begin(), names.end()}, "or") + ".");
  return static_cast<Enum>(found - names.begin());
}

QmgrDirective::Attribute parse_attribute(std::string_view text) {
  auto [name, value] = split_assignment(text);
  if (!value) return {std::string(name)};
  const bool is_change = name.ends_with('+') || name.ends_with('-');
  const std::string operation = is_change ? std::string{name.back(), '='} : "=";
  if (is_change) name = trim(name.substr(0, name.size() - 1));
  const bool is_quoted = value->size() >= 2 && (value->front() == '"' || value->front() == '\'') &&
                         value->back() == value->front();
  return {std::string(name), operation,
          std::string(is_quoted ? value->substr(1, value->size() - 2) : *value)};
}

// Whether the text begins with the names of objects, and not with an attribute. The server needs no name.
bool begins_with_names(const QmgrDirective& directive, std::string_view text) {
  if (directive.object != QmgrDirective::Object::server) return !text.empty();
  const std::string_view word = take_word(text);
  return !text.empty() && word.find_first_of("=,") == std::string_view::npos &&
         text.find_first_of("=+-,") != 0;
}

QmgrDirective parse_directive(std::string_view text) {
  const std::string_view command = take_word(text);
  QmgrDirective directive{abbreviated<QmgrDirective::Command>(
      command_names, same_ignoring_case(command, "exit") ? "quit" : command)};
  if (directive.command == QmgrDirective::Command::quit) return directive;
  std::string_view object = take_word(text);
  if (object.size() > 1 && object.ends_with('s')) object.remove_suffix(1);
  directive.object = abbreviated<QmgrDirective::Object>(object_names, object);
  if (begins_with_names(directive, text)) {
    for (const std::string_view name : split(take_word(text), ',')) {
      if (!name.starts_with('@') && directive.object != QmgrDirective::Object::server)
        directive.names.emplace_back(name.substr(0, name.find('@')));
    }
  }
  for (const std::string_view attribute : split_unquoted(text, ','))
    directive.attributes.push_back(parse_attribute(attribute));
  return directive;
}

}  // namespace

std::vector<QmgrDirective> parse_qmgr_line(std::string_view line) {
  std::vector<QmgrDirective> directives;
  for (const std::string_view text : split_unquoted(line, ';')) directives.push_back(parse_directive(text));
  return directives;
}

}  // namespace berth::cli
