#include "base/time.hpp"

#include <fmt/chrono.h>

#include <array>

#include "base/error.hpp"
#include "base/text.hpp"

namespace berth {

Time seconds_now() { return std::chrono::floor<Seconds>(std::chrono::system_clock::now()); }

std::tm local_time(Time time) {
  const std::time_t seconds = time.time_since_epoch().count();
  std::tm fields{};
  if (::localtime_r(&seconds, &fields) == nullptr)
    throw Error(fmt::format("the time {} is out of range.", seconds));
  return fields;
}

Seconds utc_offset(Time time) { return Seconds(local_time(time).tm_gmtoff); }

LocalClock local_clock(Time from) {
  const Seconds offset = utc_offset(from);
  constexpr std::chrono::days step(28);
  for (Time before = from; before < from + 13 * step; before += step) {
    Time after = before + step;
    if (utc_offset(after) == offset) continue;
    while (after - before > Seconds(1)) {
      const Time middle = before + (after - before) / 2;
      (utc_offset(middle) == offset ? before : after) = middle;
    }
    return {.offset = offset, .later_offset = utc_offset(after), .change = after};
  }
  return {.offset = offset};
}

Seconds parse_duration(std::string_view text, std::string_view what) {
  constexpr std::array<std::int64_t, 4> seconds_in = {1, 60, 3600, 86400};
  const auto fields = split(text, ':');
  bool valid = fields.size() <= seconds_in.size();
  Seconds total{};
  for (std::size_t index = 0; valid && index < fields.size(); ++index) {
    const auto value = parse_integer(fields[fields.size() - 1 - index]);
    valid = value && *value >= 0 && *value <= longest_duration.count();
    if (valid) total += Seconds(*value * seconds_in[index]);
  }
  if (!valid || total > longest_duration) {
    throw Error(fmt::format("{} is {}.", what, quote(text)),
                "Give seconds, or [[DD:]HH:]MM:SS, up to 100 years.");
  }
  return total;
}

std::optional<Time> parse_epoch(std::string_view text) {
  const auto seconds = parse_integer(text);
  return seconds ? std::optional(Time(Seconds(*seconds))) : std::nullopt;
}

std::string clock_text(Seconds duration) {
  const std::chrono::hh_mm_ss parts(duration);
  return fmt::format("{}{:02}:{:02}:{:02}", parts.is_negative() ? "-" : "", parts.hours().count(),
                     parts.minutes().count(), parts.seconds().count());
}

std::string date_text(Time time) { return fmt::format("{:%a %b %e %T %Y}", local_time(time)); }

}  // namespace berth
