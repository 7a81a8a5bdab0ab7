#pragma once

#include <optional>
#include <string>

#include "queue/job.hpp"

// Values as Maui's commands print them.
namespace berth::cli {

// "1:02:03:04", "2:03:04" or "00:03:04". None, or 100 days and more, is "INFINITY".
std::string maui_duration(std::optional<Seconds> duration);
// "Fri Dec 25 18:30:00"
std::string maui_date(Time time);
// "Idle", "Running", "Hold" and so on.
std::string_view maui_state(const Job& job);
// The id without the server.
std::string maui_name(const Job& job);

}  // namespace berth::cli
