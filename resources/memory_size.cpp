#include "resources/memory_size.hpp"

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/text.hpp"

namespace berth {
namespace {
constexpr std::array<std::string_view, 6> size_prefixes = {"", "k", "m", "g", "t", "p"};
constexpr Bytes largest_size{std::int64_t{1} << 50};
}  // namespace

Bytes parse_size(std::string_view text, std::string_view what) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  std::string unit = lower_case(text.substr(digits.size()));
  // Torque reads nothing after a unit such as "gb", so it takes "2gbb" and "2gbytes". Only letters are
  // skipped here, because anything else is likely to be a second resource that would be lost.
  const bool is_word = std::ranges::all_of(unit, [](char c) { return c >= 'a' && c <= 'z'; });
  if (is_word && unit.find_first_of("bw") == 1) unit.resize(2);
  // Torque's "w" is a word of 8 bytes.
  int shift = unit.ends_with('w') ? 3 : 0;
  if (unit.ends_with('b') || unit.ends_with('w')) unit.pop_back();
  const auto* const prefix = std::ranges::find(size_prefixes, unit);
  shift += 10 * static_cast<int>(prefix - size_prefixes.begin());
  const auto number = parse_integer(digits);
  if (prefix == size_prefixes.end() || !number || *number > largest_size.count >> shift) {
    throw Error(fmt::format("{} is {}.", what, quote(text)),
                "Give a whole number with b, kb, mb, gb or tb, such as 1500mb, up to 1024tb.");
  }
  return {*number << shift};
}

std::string size_text(Bytes size) {
  std::size_t prefix = 0;
  for (; prefix + 1 < size_prefixes.size() && size.count != 0 && size.count % 1024 == 0; ++prefix)
    size.count /= 1024;
  return fmt::format("{}{}b", size, size_prefixes[prefix]);
}

}  // namespace berth
