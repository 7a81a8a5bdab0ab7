#pragma once

#include <chrono>
#include <ctime>
#include <optional>
#include <string>
#include <string_view>

namespace berth {

using Seconds = std::chrono::seconds;
using Time = std::chrono::sys_seconds;

inline constexpr Seconds longest_duration = std::chrono::years(100);

Time seconds_now();
std::tm local_time(Time time);
// How far the local clock is ahead of UTC at that time.
Seconds utc_offset(Time time);

// Seconds, or [[DD:]HH:]MM:SS, up to 100 years. `what` names it in the error.
Seconds parse_duration(std::string_view text, std::string_view what);
// Seconds since 1970, if the text is a number.
std::optional<Time> parse_epoch(std::string_view text);

// "01:30:00"
std::string clock_text(Seconds duration);
// On the local clock: "Fri Dec 25 18:30:00 2026"
std::string date_text(Time time);

}  // namespace berth
