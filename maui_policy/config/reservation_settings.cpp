#include <algorithm>
#include <array>
#include <bitset>

#include "base/text.hpp"
#include "maui_policy/config/readers.hpp"

namespace berth {
namespace {

constexpr std::array<std::string_view, 7> weekdays = {"SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT"};
constexpr Seconds day = std::chrono::days(1);

class ReservationReader {
 public:
  Verdict read(const Setting& setting) {
    if (OptionalVerdict timing = read_timing(setting)) return *timing;
    if (OptionalVerdict access = read_acl(setting)) return *access;
    const std::string& name = setting.attribute;
    if (name == "RESOURCES") return read_task_size(setting);
    if (name == "ACCESS")
      return irrelevant("reservations may overlap, and a job then needs access to all of them");
    if (name == "PARTITION" && !same_ignoring_case(setting.value, "ALL"))
      return barring("Name the partition's nodes with HOSTLIST or NODEFEATURES");
    if (name == "CHARGEACCOUNT") return irrelevant("it is for an allocation manager");
    if (name == "DEPTH") return irrelevant("berth keeps every future period free");
    if (name == "NAME") {
      rules_.name = setting.value;
    } else if (name == "HOSTLIST") {
      read_host_list(setting, rules_.hosts);
    } else if (name == "NODEFEATURES" || name == "FEATURES") {
      rules_.features = setting.list(",:[]");
    } else if (name == "TASKCOUNT") {
      rules_.tasks = setting.count() == 0 ? std::nullopt : std::optional(setting.count());
    } else if (!name.empty() && name != "PARTITION") {
      return unsupported();
    }
    return honoured;
  }

  std::optional<ReservationRules> finish(const std::string& index) {
    if (rules_.hosts.empty() && !rules_.tasks) return std::nullopt;
    if (rules_.name.empty()) rules_.name = index;
    const Seconds period = period_ == Period::weekly ? week : day;
    if (end_ == Seconds{}) end_ = period;
    if (end_ <= start_) end_ += period;
    if (period_ == Period::weekly) rules_.weekly = {{start_, end_}};
    for (std::size_t weekday = 0; period_ == Period::daily && weekday < days_.size(); ++weekday) {
      const Seconds midnight = day * static_cast<int>(weekday);
      if (days_[weekday]) rules_.weekly.emplace_back(midnight + start_, midnight + end_);
    }
    // A periodic reservation whose periods leave no gap is the same as a permanent one.
    if (end_ - start_ >= period && (period_ == Period::weekly || days_.all())) rules_.weekly.clear();
    return rules_;
  }

 private:
  enum class Period { daily, weekly, always };

  // In a weekly reservation, the day comes before the time: 1:08:00:00, or MON:08:00:00.
  static Seconds read_time(Setting setting) {
    if (const auto weekday = find_name(weekdays, setting.value.substr(0, 3)))
      setting.value.replace(0, 3, std::to_string(*weekday));
    if (setting.duration() > week)
      setting.refuse("Give a time of day or, with the day before it, of the week.");
    return setting.duration();
  }

  void read_days(const Setting& setting) {
    days_.reset();
    for (const std::string& name : setting.list()) {
      const auto weekday = find_name(weekdays, name.substr(0, 3));
      if (!weekday && !same_ignoring_case(name, "ALL")) setting.refuse("Give ALL, or days like MON,TUE.");
      weekday ? days_.set(*weekday) : days_.set();
    }
    if (days_.none()) setting.refuse("Give ALL, or days like MON,TUE.");
  }

  OptionalVerdict read_timing(const Setting& setting) {
    const std::string& name = setting.attribute;
    if (name == "PERIOD") {
      constexpr std::array<std::string_view, 6> names = {"DAY",   "WEEK",   "INFINITY",
                                                         "DAILY", "WEEKLY", "INFINITE"};
      period_ = static_cast<Period>(setting.choice(names) % 3);
    } else if (name == "DAYS") {
      read_days(setting);
    } else if (name == "STARTTIME" || name == "WSTARTTIME") {
      start_ = read_time(setting);
    } else if (name == "ENDTIME" || name == "WENDTIME") {
      end_ = read_time(setting);
    } else {
      return std::nullopt;
    }
    return honoured;
  }

  OptionalVerdict read_acl(Setting setting) {
    const std::string_view name = setting.attribute;
    const auto kind = name.ends_with("LIST")
                          ? find_enum<Credential>(credential_names.values, name.substr(0, name.size() - 4))
                          : std::nullopt;
    if (!kind && name != "TIMELIMIT" && name != "MAXTIME") return std::nullopt;
    if (setting.value.find_first_of("*!^~") != std::string::npos)
      return unsupported("with *, !, ^ or ~ in it, it admits no job");
    if (!kind) {
      setting.value.erase(setting.value.find_last_not_of("+-=") + 1);
      rules_.time_limit = setting.duration();
      return honoured;
    }
    for (std::string& entry : setting.list()) {
      const char mark = entry.back();
      if (mark == '-' || mark == '=' || mark == '+') entry.pop_back();
      if (entry.empty()) setting.refuse("Give names, with commas between them.");
      rules_.acl.push_back({*kind, entry,
                            mark == '-'   ? ReservationAffinity::negative
                            : mark == '=' ? ReservationAffinity::neutral
                                          : ReservationAffinity::positive});
    }
    return honoured;
  }

  // "PROCS:2;MEM:512"
  Verdict read_task_size(const Setting& setting) {
    const auto fields = setting.list(":;+,=");
    Verdict verdict = honoured;
    for (std::size_t index = 0; index < fields.size(); index += 2) {
      const auto amount = index + 1 < fields.size() ? parse_integer(fields[index + 1]) : std::nullopt;
      if (!amount) setting.refuse("Write it like PROCS:2.");
      if (!same_ignoring_case(fields[index], "PROCS")) {
        verdict = unsupported("berth reserves only the PROCS in it");
      } else if (*amount > 0) {
        rules_.task_size = Slots{*amount};
      }
    }
    return verdict;
  }

  ReservationRules rules_;
  Period period_ = Period::daily;
  std::bitset<weekdays.size()> days_ = ~0ULL;
  Seconds start_{};
  Seconds end_{};
};

}  // namespace

void convert_old_reservation_syntax(Setting& setting) {
  if (!setting.parameter.starts_with("SR") || setting.parameter == "SRCFG") return;
  setting.attribute = setting.parameter.substr(2);
  setting.parameter = "SRCFG";
  if (setting.index.empty()) setting.index = "0";
}

std::optional<ReservationRules> read_reservation(std::span<const Setting> settings, Findings& findings) {
  ReservationReader reader;
  for (const Setting& setting : settings) findings.add(setting.where, setting.label(), reader.read(setting));
  auto rules = reader.finish(settings.front().index);
  if (!rules) {
    findings.add(settings.front().where, "SRCFG[" + settings.front().index + "]",
                 unsupported("it has no HOSTLIST or TASKCOUNT, so it reserves nothing"));
  }
  return rules;
}

}  // namespace berth
