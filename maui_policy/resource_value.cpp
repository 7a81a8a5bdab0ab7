#include "maui_policy/resource_value.hpp"

#include <fmt/format.h>

#include <cctype>

#include "base/error.hpp"
#include "base/text.hpp"
#include "maui_policy/cluster.hpp"
#include "resources/consumables.hpp"

namespace berth {

std::optional<Amount> parse_amount(std::string_view text) {
  constexpr std::int64_t largest_number = std::int64_t{1} << 50;
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  const auto number = parse_integer(digits);
  if (!number || *number > largest_number) return std::nullopt;
  std::string unit = lower_case(text.substr(digits.size()));
  if (unit.empty()) return Amount{*number};
  if (unit.ends_with('b')) unit.pop_back();
  if (unit.size() != 1 || unit.find_first_of("kmgtp") != 0) return std::nullopt;
  return Amount{parse_size(text, "the size").count, true};
}

std::string to_string(Amount amount) {
  const bool has_unit = amount.is_size && amount.count > 0 && amount.count % 1024 == 0;
  return has_unit ? size_text(Bytes{amount.count}) : std::to_string(amount.count);
}

std::string describe_amount(std::string_view resource, Amount amount) {
  if (resource == resource::gpus) return counted(amount.count, "GPU");
  if (resource == resource::memory) return size_text(Bytes{amount.count}) + " of memory";
  return fmt::format("{} of {}", to_string(amount), resource);
}

std::string checked_resource_name(std::string_view text) {
  if (!is_name(text) || std::isalpha(static_cast<unsigned char>(text.front())) == 0) {
    throw Error(fmt::format("{} is not the name of a resource.", quote(text)),
                R"(Start it with a letter, and go on with letters, digits, "_", "-" or ".".)");
  }
  return lower_case(text);
}

}  // namespace berth
