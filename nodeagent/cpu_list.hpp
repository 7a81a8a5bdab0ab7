#pragma once

#include <set>
#include <string>

namespace berth {

// Linux's own limit.
inline constexpr int most_cpus = 8192;

// Reads the kernel's notation, such as "0-15,32-47". The set is empty if the text is not such a list.
std::set<int> parse_cpu_list(const std::string& text);

}  // namespace berth
