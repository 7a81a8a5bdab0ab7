#pragma once

namespace berth {

// How deep any input may nest: JDL, feature expressions, regular expressions and berth's own messages. Their
// parsers recurse, so deeper input could overflow the stack.
inline constexpr int deepest_nesting = 64;

}  // namespace berth
