#pragma once

#include <algorithm>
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

// The local clock as a plain value, up to and beyond its next change to or from summer time.
struct LocalClock {
  // How far the clock is ahead of UTC, before the change and after it.
  Seconds offset{};
  Seconds later_offset = offset;
  Time change;

  Time to_local(Time time) const { return time + (time < change ? offset : later_offset); }
  // A local time that the change skips gives the moment of the change. A local time that comes twice gives
  // the earlier moment.
  Time from_local(Time reading) const {
    return reading - offset < change ? reading - offset : std::max(reading - later_offset, change);
  }
};
// The result has the first change of the clock in the year after `from`, if there is one.
LocalClock local_clock(Time from);

// Seconds, or [[DD:]HH:]MM:SS, up to 100 years. `what` names it in the error.
Seconds parse_duration(std::string_view text, std::string_view what);
// Seconds since 1970, if the text is a number.
std::optional<Time> parse_epoch(std::string_view text);

// "01:30:00"
std::string clock_text(Seconds duration);
// On the local clock: "Fri Dec 25 18:30:00 2026"
std::string date_text(Time time);

}  // namespace berth
