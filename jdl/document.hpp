#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "jdl/parser.hpp"

namespace berth::jdl {

// A JDL file's attributes, by names in any letter case. A value of the wrong type throws, with its place.
class Document {
 public:
  Document(std::string_view bytes, std::string file);

  const Source& source() const { return source_; }
  const std::vector<Expression>& attributes() const { return ad_.parts; }
  // Returns null if the attribute is absent. If it is given twice, both values must be the same.
  const Expression* find(std::string_view name) const;

  // A string or, as people write them, a bare word or number.
  std::string text_of(const Expression& value) const;
  std::optional<std::string> text(std::string_view name) const;
  // The items of a list, or a single value.
  std::vector<const Expression*> items(std::string_view name) const;
  bool flag(std::string_view name) const;

  // The value as it was written in the file, on one line.
  std::string written(const Expression& value) const;
  Error fault(const Expression& value, std::string_view cause, std::string_view remedy = {}) const;

 private:
  Source source_;
  Expression ad_;
};

// A whole number, which may be in quotes.
std::optional<std::int64_t> integer_of(const Expression& value);
std::string written_in(const Source& source, const Expression& value);

}  // namespace berth::jdl
