#pragma once

#include <string>
#include <string_view>

#include "resources/amounts.hpp"

namespace berth {

using Bytes = Quantity<struct BytesTag>;

// Torque's sizes: "512mb", "2G", or bytes without a unit. `what` names it in the error.
Bytes parse_size(std::string_view text, std::string_view what);
// Writes the size in the largest unit that gives a whole number, such as "1500mb".
std::string size_text(Bytes size);

}  // namespace berth
