#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// The values of NAME=VALUE, in the nodes file and in a request. A number or a size is an amount, which jobs
// consume. Any other value is a string, which jobs match.
namespace berth {

struct Amount {
  std::int64_t count = 0;
  // Whether it was written with a unit, as "40gb" is. Messages then write it so too.
  bool is_size = false;
};

// Returns nothing if the text is a string. "18b" is one: a size needs k, m, g, t or p in its unit.
std::optional<Amount> parse_amount(std::string_view text);
// The inverse of parse_amount.
std::string to_string(Amount amount);

// Words for a message, such as "2 GPUs", "4gb of memory" or "40gb of scratch".
std::string describe_amount(std::string_view resource, Amount amount);

// Throws unless the text can be the name of a resource, and returns it in lower case.
std::string checked_resource_name(std::string_view text);

}  // namespace berth
