#include "cli/common/maui_text.hpp"

#include <fmt/format.h>

namespace berth::cli {

std::string maui_duration(std::optional<Seconds> duration) {
  using std::chrono::days;
  if (!duration || *duration >= days(100)) return "INFINITY";
  if (*duration < Seconds{}) return "-" + maui_duration(-*duration);
  if (*duration >= days(1)) return fmt::format("{}:{}", *duration / days(1), clock_text(*duration % days(1)));
  const std::string text = clock_text(*duration);
  return text.starts_with('0') && !text.starts_with("00") ? text.substr(1) : text;
}

std::string maui_date(Time time) {
  const std::string text = date_text(time);
  return text.substr(0, text.rfind(' '));
}

std::string_view maui_state(const Job& job) {
  switch (job.state) {
    case JobState::queued: return "Idle";
    case JobState::held: return "Hold";
    case JobState::waiting: return "Deferred";
    case JobState::running: return "Running";
    case JobState::suspended: return "Suspended";
    case JobState::complete: break;
  }
  return job.started ? "Completed" : "Removed";
}

std::string maui_name(const Job& job) { return job.id.substr(0, job.id.find('.')); }

}  // namespace berth::cli
