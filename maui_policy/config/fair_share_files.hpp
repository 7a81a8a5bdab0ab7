#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "maui_policy/fair_share.hpp"

namespace berth {

// Maui keeps fair share in its STATDIR, in a file FS.TIME for each interval. This returns the start of the
// interval, or nothing if the name is not that of such a file.
std::optional<Time> fair_share_interval(std::string_view file_name);

// Reads one such file, whose lines are like "user ann 86400.000". As Maui does, it skips any other line.
std::vector<PastUsage> parse_fair_share_file(std::string_view text, Time interval);

}  // namespace berth
