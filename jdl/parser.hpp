#pragma once

#include <string>
#include <vector>

#include "base/files.hpp"
#include "jdl/scanner.hpp"

namespace berth::jdl {

inline constexpr std::size_t longest_jdl = mebibytes(1);

struct Expression {
  enum class Kind {
    string,
    number,
    // Also true, false, undefined and error. `text` is the last part of a name such as other.nodes.
    name,
    list,
    // The parts are its values, each with its `label`.
    ad,
    call,
    // A run of operators of one precedence. Each part has the operator before it as its `label`.
    operation
  };
  Kind kind = Kind::name;
  std::string text;
  std::vector<Expression> parts;
  std::string label;
  // Offsets into the source. `label_begin` is where an attribute's name starts.
  std::size_t begin = 0;
  std::size_t end = 0;
  std::size_t label_begin = 0;
};

// Parses a ClassAd, whose outer brackets may be left out.
Expression parse_ad(const Source& source);
Expression parse_expression(const Source& source);

}  // namespace berth::jdl
