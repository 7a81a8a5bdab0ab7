#pragma once

#include <string_view>

#include "base/time.hpp"
#include "maui_policy/reservation.hpp"

// Times as people give them, on the local clock. `what` names the text in errors.
namespace berth::cli {

// Reads [[[[CC]YY]MM]DD]hhmm[.SS]. If that time has passed, it means the next day, month or year, whichever
// is the smallest part that was left out.
Time parse_pbs_time(std::string_view text, Time now, std::string_view what);

// [HH[:MM[:SS]]][_MO[/DD[/YY]]], or a duration from now after a "+".
Time parse_maui_time(std::string_view text, Time now, std::string_view what);

// Reads YYYY-MM-DD, and returns that whole day.
TimeSpan parse_day(std::string_view text, std::string_view what);

// Today and the days before it, `count` in all.
TimeSpan last_days(std::int64_t count);

}  // namespace berth::cli
