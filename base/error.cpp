#include "base/error.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>

#include "base/text.hpp"
#include "base/time.hpp"

namespace berth {

std::string located(const SourcePosition& where, std::string_view text) {
  return fmt::format("{}:{}: {}", where.file, where.line, text);
}

Error::Error(std::string_view cause, std::string_view remedy)
    : std::runtime_error(remedy.empty() ? std::string(cause) : fmt::format("{}\n{}", cause, remedy)) {}

Error::Error(const SourcePosition& where, std::string_view cause, std::string_view remedy)
    : Error(located(where, cause), remedy) {}

void throw_errno(std::string_view action) {
  const int number = errno;
  const std::string text = fmt::format("cannot {}: {}.", action, std::strerror(number));
  if (number == ENOSPC || number == EDQUOT) throw DiskFull(text);
  throw Error(text);
}

std::string reported(std::string_view program, std::string_view text) {
  const std::string line_break = "\n" + std::string(program.size() + 2, ' ');
  return fmt::format("{}: {}\n", program, fmt::join(split(text, '\n'), line_break));
}

void report(std::string_view program, std::string_view text) {
  std::fputs(reported(program, text).c_str(), stderr);
}

void log_line(std::string_view text) {
  std::string line(text);
  std::ranges::replace(line, '\n', ' ');
  fmt::print(stderr, "{}: {}\n", date_text(seconds_now()), printable(line));
}

void reporting_faults(std::string_view heading, const std::function<void()>& work) {
  try {
    work();
  } catch (const std::exception& fault) {
    report(heading, fault.what());
  }
}

}  // namespace berth
