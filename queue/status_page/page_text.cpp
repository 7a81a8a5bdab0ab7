#include "queue/status_page/page_text.hpp"

#include <fmt/format.h>

#include <set>

#include "base/text.hpp"

namespace berth::status_page {

std::string grouped(std::int64_t number) {
  return number < 1000 ? std::to_string(number)
                       : fmt::format("{},{:03}", grouped(number / 1000), number % 1000);
}

std::string brief_duration(Seconds duration) {
  const std::int64_t minutes = duration.count() / 60;
  const std::int64_t hours = minutes / 60;
  if (minutes < 1) return fmt::format("{} s", std::max(duration, Seconds{}).count());
  if (hours < 1) return fmt::format("{} min", minutes);
  if (hours < 48)
    return fmt::format("{} h", hours) + (minutes % 60 == 0 ? "" : fmt::format(" {:02} min", minutes % 60));
  return fmt::format("{} d", hours / 24) + (hours % 24 == 0 ? "" : fmt::format(" {} h", hours % 24));
}

std::string brief_time(Time time, Time now) {
  const auto day = [](Time moment) {
    return std::chrono::floor<std::chrono::days>(moment + utc_offset(moment));
  };
  std::string date = date_text(time);
  if (std::chrono::abs(time - now) > std::chrono::days(180)) return date;
  const std::string to_the_minute = date.substr(0, date.rfind(':'));
  return day(time) == day(now) ? to_the_minute.substr(to_the_minute.rfind(' ') + 1) : to_the_minute;
}

std::string brief_size(Bytes size) {
  const double mebibytes = static_cast<double>(size.count) / (1 << 20);
  if (mebibytes < 1) return fmt::format("{} KiB", size.count >> 10);
  return mebibytes < 1024 ? fmt::format("{:.0f} MiB", mebibytes)
                          : fmt::format("{:.1f} GiB", mebibytes / 1024);
}

std::string host_names(const std::vector<ExecHost>& hosts) {
  std::vector<std::string> names;
  std::set<std::string> seen;
  for (const ExecHost& host : hosts) {
    if (seen.insert(host.name).second) names.push_back(host.name);
  }
  return listed(names);
}

std::string brief_id(const Job& job) { return job.id.substr(0, job.id.find('.')); }

std::string state_name(JobState state) {
  switch (state) {
    case JobState::queued: return "queued";
    case JobState::held: return "held";
    case JobState::waiting: return "waiting for its start time";
    case JobState::running: return "running";
    case JobState::suspended: return "suspended";
    case JobState::complete: break;
  }
  return "complete";
}

}  // namespace berth::status_page
