#pragma once

#include <optional>
#include <string_view>

namespace berth {

// Reads a signal's number, or its name in any letter case, with or without "SIG".
std::optional<int> signal_number(std::string_view text);

}  // namespace berth
