#include "queue/accounting/record.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>
#include <ctime>

#include "base/error.hpp"
#include "base/text.hpp"

namespace berth {

std::string_view AccountingRecord::operator[](std::string_view name) const {
  // Torque does not quote a job's name or account, which may therefore look like more fields. The true user
  // and group come before those two, and all else comes after them.
  const bool takes_first = name == "user" || name == "group";
  std::string_view found;
  for (const auto& [key, value] : fields) {
    if (key != name) continue;
    if (takes_first) return value;
    found = value;
  }
  return found;
}

void AccountingRecord::add(std::string name, std::string_view value) {
  std::string word = printable(value);
  std::ranges::replace_if(
      word, [](char c) { return c == ' ' || c == ';'; }, '_');
  fields.emplace_back(std::move(name), std::move(word));
}

std::optional<AccountingRecord> parse_accounting_record(std::string_view line) {
  constexpr std::size_t stamp_length = std::string_view("12/25/2026 18:30:00").size();
  constexpr std::size_t job_start = stamp_length + 3;
  const auto job_end = line.find(';', job_start);
  if (job_end == std::string_view::npos || line[stamp_length] != ';' || line[job_start - 1] != ';')
    return std::nullopt;
  AccountingRecord record{std::string(line.substr(0, stamp_length)), line[stamp_length + 1],
                          std::string(line.substr(job_start, job_end - job_start))};
  for (const std::string_view word : words(line.substr(job_end + 1))) {
    const auto [name, value] = split_assignment(word);
    record.fields.emplace_back(name, value.value_or(""));
  }
  return record;
}

std::string to_string(const AccountingRecord& record) {
  std::string line = fmt::format("{};{};{};", record.stamp, record.type, record.job);
  for (const auto& [name, value] : record.fields) line += fmt::format("{}={} ", name, value);
  if (!record.fields.empty()) line.pop_back();
  return line;
}

std::string accounting_stamp(Time time) { return fmt::format("{:%m/%d/%Y %H:%M:%S}", local_time(time)); }

Time parse_accounting_stamp(const std::string& stamp) {
  std::tm parts{.tm_isdst = -1};
  if (::strptime(stamp.c_str(), "%m/%d/%Y %H:%M:%S", &parts) == nullptr)
    throw Error(fmt::format("its time is {}.", quote(stamp)), "It should be like 12/25/2026 18:30:00.");
  return Time(Seconds(std::mktime(&parts)));
}

std::string accounting_day(Time time) { return fmt::format("{:%Y%m%d}", local_time(time)); }

}  // namespace berth
