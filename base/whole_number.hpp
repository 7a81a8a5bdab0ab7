#pragma once

#include <charconv>
#include <concepts>
#include <limits>
#include <optional>
#include <string_view>

// The runtime is loaded into users' programs, so this header must need no library.
namespace berth {

// Returns nothing unless all of the text is one whole number within the limits.
template <std::integral Number>
std::optional<Number> whole_number_in(std::string_view text, Number least = 0,
                                      Number most = std::numeric_limits<Number>::max(), int base = 10) {
  Number number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, base);
  if (error != std::errc{} || end != text.end() || number < least || number > most) return std::nullopt;
  return number;
}

}  // namespace berth
