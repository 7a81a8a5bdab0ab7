#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "base/error.hpp"

namespace berth::jdl {

// A text that is read as JDL: a file, or a string in one.
struct Source {
  // "job.jdl", or "job.jdl:3:18: in CERequirements, at"
  std::string name;
  std::string text;

  // "job.jdl:3:18"
  std::string place(std::size_t offset) const;
  Error fault(std::size_t offset, std::string_view cause, std::string_view remedy = {}) const;
};

struct Token {
  enum class Kind { end, name, string, number, symbol };
  Kind kind = Kind::end;
  // For a string, this is its value without the quotes.
  std::string text;
  std::size_t begin = 0;
  std::size_t end = 0;
};

// Reads the first token at or after the offset, skipping blanks and comments.
Token next_token(const Source& source, std::size_t offset);

}  // namespace berth::jdl
