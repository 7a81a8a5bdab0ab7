#include "cli/common/calendar.hpp"

#include <fmt/chrono.h>

#include <algorithm>
#include <array>
#include <ctime>

#include "base/error.hpp"
#include "base/text.hpp"

namespace berth::cli {
namespace {

// Any text that is not a small number gives one that no field allows.
int calendar_field(std::string_view text) {
  const std::int64_t value = parse_integer(text).value_or(-1);
  return value < 0 || value > 9999 ? -1 : static_cast<int>(value);
}

// As struct tm counts. POSIX puts two-digit years from 69 in the last century.
int tm_year_of(int year) { return year < 0 ? -1 : year < 69 ? year + 100 : year < 100 ? year : year - 1900; }

std::optional<Time> on_local_clock(std::tm time, int days_later = 0) {
  using namespace std::chrono;
  const year_month_day date(year(time.tm_year + 1900), month(static_cast<unsigned>(time.tm_mon + 1)),
                            day(static_cast<unsigned>(time.tm_mday)));
  const auto within = [](int value, int most) { return value >= 0 && value <= most; };
  if (!within(time.tm_mon, 11) || !within(time.tm_mday, 31) || !date.ok() || time.tm_year < 70 ||
      !within(time.tm_hour, 23) || !within(time.tm_min, 59) || !within(time.tm_sec, 59))
    return std::nullopt;
  time.tm_mday += days_later;
  time.tm_isdst = -1;
  return Time(Seconds(std::mktime(&time)));
}

}  // namespace

Time parse_pbs_time(std::string_view text, Time now, std::string_view what) {
  const std::tm today = local_time(now);
  const auto parts = split(text, '.');
  std::string_view digits = parts.front();
  const std::size_t length = digits.size();
  const auto take = [&](std::size_t count) {
    const std::string_view field = digits.substr(digits.size() - std::min(count, digits.size()));
    digits.remove_suffix(field.size());
    return calendar_field(field);
  };
  std::tm time = today;
  time.tm_sec = parts.size() == 1 ? 0 : calendar_field(parts.back());
  time.tm_min = take(2);
  time.tm_hour = take(2);
  if (length > 4) time.tm_mday = take(2);
  if (length > 6) time.tm_mon = take(2) - 1;
  if (length > 8) time.tm_year = tm_year_of(take(4));

  const bool tomorrow = length == 4 && std::tie(time.tm_hour, time.tm_min, time.tm_sec) <
                                           std::tie(today.tm_hour, today.tm_min, today.tm_sec);
  if (length == 6 && time.tm_mday < today.tm_mday) time.tm_mon = (time.tm_mon + 1) % 12;
  if (length <= 8 && time.tm_mon < today.tm_mon) ++time.tm_year;
  const auto result = on_local_clock(time, tomorrow ? 1 : 0);
  if (!result || parts.size() > 2 || length < 4 || length > 12 || length % 2 != 0)
    throw Error(fmt::format("{} {} is not a time.", what, quote(text)),
                "Write [[[[CC]YY]MM]DD]hhmm[.SS], such as 1830.");
  return *result;
}

Time parse_maui_time(std::string_view text, Time now, std::string_view what) {
  if (text.starts_with('+')) return now + parse_duration(text.substr(1), what);
  std::tm time = local_time(now);
  const auto halves = split(text, '_');
  const auto clock = split(halves.front().empty() ? "0" : halves.front(), ':');
  const auto date = halves.size() > 1 ? split(halves.back(), '/') : std::vector<std::string_view>{};
  time.tm_hour = calendar_field(clock.front());
  time.tm_min = clock.size() > 1 ? calendar_field(clock[1]) : 0;
  time.tm_sec = clock.size() > 2 ? calendar_field(clock[2]) : 0;
  if (!date.empty()) time.tm_mon = calendar_field(date.front()) - 1;
  if (date.size() > 1) time.tm_mday = calendar_field(date[1]);
  if (date.size() > 2) time.tm_year = tm_year_of(calendar_field(date[2]));
  const auto result = on_local_clock(time);
  if (!result || text.empty() || halves.size() > 2 || clock.size() > 3 || date.size() > 3) {
    throw Error(fmt::format("{} {} is not a time.", what, quote(text)),
                "Write [HH[:MM[:SS]]][_MO[/DD[/YY]]], such as 8:00_12/31, or +[[DD:]HH:]MM:SS from now.");
  }
  return *result;
}

TimeSpan parse_day(std::string_view text, std::string_view what) {
  const auto fields = split(text, '-');
  if (fields.size() == 3 && fields[0].size() == 4) {
    const std::tm day{.tm_mday = calendar_field(fields[2]),
                      .tm_mon = calendar_field(fields[1]) - 1,
                      .tm_year = tm_year_of(calendar_field(fields[0]))};
    if (const auto start = on_local_clock(day)) return {*start, on_local_clock(day, 1).value()};
  }
  throw Error(fmt::format("{} is {}.", what, quote(text)), "Give a date like 2026-11-30.");
}

TimeSpan last_days(std::int64_t count) {
  constexpr std::int64_t most_days = 20'000;
  const std::tm now = local_time(seconds_now());
  const std::tm midnight{.tm_mday = now.tm_mday, .tm_mon = now.tm_mon, .tm_year = now.tm_year};
  return {on_local_clock(midnight, 1 - static_cast<int>(std::min(count, most_days))).value()};
}

}  // namespace berth::cli
