#include "jdl/document.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"

namespace berth::jdl {
namespace {

std::string with_line_feeds(std::string_view bytes) {
  std::string text(without_byte_order_mark(bytes));
  if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
  return text;
}

}  // namespace

Document::Document(std::string_view bytes, std::string file)
    : source_{std::move(file), with_line_feeds(bytes)}, ad_(parse_ad(source_)) {}

const Expression* Document::find(std::string_view name) const {
  const Expression* found = nullptr;
  for (const Expression& value : ad_.parts) {
    if (!same_ignoring_case(value.label, name)) continue;
    if (found == nullptr) found = &value;
    if (written(*found) == written(value)) continue;
    throw fault(value,
                fmt::format("{} is given twice, as {} and as {}.", value.label, quote(written(*found)),
                            quote(written(value))),
                "Keep one of them.");
  }
  return found;
}

std::string Document::text_of(const Expression& value) const {
  if (value.kind == Expression::Kind::string) return value.text;
  if (value.kind == Expression::Kind::name || value.kind == Expression::Kind::number) return written(value);
  throw fault(value, fmt::format("{} is not text.", quote(written(value))), "Put it between double quotes.");
}

std::optional<std::string> Document::text(std::string_view name) const {
  const Expression* const value = find(name);
  return value != nullptr ? std::optional(text_of(*value)) : std::nullopt;
}

std::vector<const Expression*> Document::items(std::string_view name) const {
  const Expression* const value = find(name);
  if (value == nullptr) return {};
  if (value->kind != Expression::Kind::list) return {value};
  std::vector<const Expression*> all;
  all.reserve(value->parts.size());
  for (const Expression& item : value->parts) all.push_back(&item);
  return all;
}

bool Document::flag(std::string_view name) const {
  const std::string word = lower_case(text(name).value_or("false"));
  if (word == "true" || word == "yes") return true;
  if (word == "false" || word == "no") return false;
  throw fault(*find(name), fmt::format("{} is {}.", name, quote(written(*find(name)))),
              "Write true or false.");
}

std::string Document::written(const Expression& value) const { return written_in(source_, value); }

Error Document::fault(const Expression& value, std::string_view cause, std::string_view remedy) const {
  return source_.fault(value.begin, cause, remedy);
}

std::optional<std::int64_t> integer_of(const Expression& value) {
  const bool is_plain = value.kind == Expression::Kind::number || value.kind == Expression::Kind::string;
  return is_plain ? parse_integer(trim(value.text)) : std::nullopt;
}

std::string written_in(const Source& source, const Expression& value) {
  std::string text = source.text.substr(value.begin, value.end - value.begin);
  std::erase(text, '\r');
  std::ranges::replace(text, '\n', ' ');
  return text;
}

}  // namespace berth::jdl
