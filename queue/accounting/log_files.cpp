#include "queue/accounting/log_files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <set>

#include "base/error.hpp"
#include "base/fd.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace berth {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t longest_log = mebibytes(4096);
constexpr std::size_t day_length = std::string_view("20261225").size();

std::size_t read_log(const fs::path& file, const RecordVisitor& visit) {
  std::size_t faults = 0;
  const std::string text = read_file(file, longest_log);
  for (const Line& line : content_lines(text, "")) {
    try {
      const auto record = parse_accounting_record(line.text);
      if (!record) throw Error("this is not an accounting record.");
      visit(*record);
    } catch (const Error& fault) {
      report("berth",
             located({file, line.number}, fmt::format("{} It is left out.", first_line(fault.what()))));
      ++faults;
    }
  }
  return faults;
}

}  // namespace

std::size_t read_accounting_logs(const fs::path& directory, TimeSpan period, const RecordVisitor& visit) {
  const std::string first = accounting_day(period.start);
  const std::string last = period.end == forever ? "99999999" : accounting_day(period.end - Seconds(1));
  std::set<fs::path> files;
  for (const fs::directory_entry& entry : fs::directory_iterator(directory)) {
    const std::string day = entry.path().stem();
    if (day.size() == day_length && parse_integer(day) && day >= first && day <= last)
      files.insert(entry.path());
  }
  std::size_t faults = 0;
  for (const fs::path& file : files) {
    if (!file.has_extension()) {
      faults += read_log(file, visit);
    } else if (!files.contains(directory / file.stem())) {
      report("berth", fmt::format("{} is left out. Unpack it to have it counted.", file.native()));
      ++faults;
    }
  }
  return faults;
}

void add_to_accounting_log(const fs::path& directory, const std::string& day,
                           const std::vector<AccountingRecord>& records) {
  make_private_directory(directory);
  const fs::path file = directory / day;
  const std::string text = fs::exists(file) ? read_file(file, longest_log) : "";
  // After a crash the same records come again, and the last line may have been cut short.
  const std::string_view whole_lines = std::string_view(text).substr(0, text.rfind('\n') + 1);
  const std::vector<std::string_view> lines = split(whole_lines, '\n');
  const std::set<std::string_view> known(lines.begin(), lines.end());
  std::string added;
  for (const AccountingRecord& record : records) {
    if (const std::string line = to_string(record); !known.contains(line)) added += line + '\n';
  }
  const Fd log = open_file(file, O_WRONLY | O_CREAT | O_APPEND);
  if (::ftruncate(log.get(), std::ssize(whole_lines)) != 0) throw_errno("write " + file.string());
  write_all(log.get(), added, file.native());
  for (const fs::path& path : {file, directory, directory.parent_path()}) flush_to_disk(path);
}

}  // namespace berth
