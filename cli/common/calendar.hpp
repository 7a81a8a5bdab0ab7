#pragma once

#include <string_view>

#include "base/time.hpp"

// Times as people give them, on the local clock. `what` names the text in errors.
namespace berth::cli {

// [[[[CC]YY]MM]DD]hhmm[.SS]. If it has passed, the smallest part that is left out is the next one.
Time parse_pbs_time(std::string_view text, Time now, std::string_view what);

// [HH[:MM[:SS]]][_MO[/DD[/YY]]], or a duration from now after a "+".
Time parse_maui_time(std::string_view text, Time now, std::string_view what);

}  // namespace berth::cli
