#pragma once

#include <cstddef>
#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>

namespace berth {

struct SourcePosition {
  std::string file;
  std::size_t line = 0;
};

// "FILE:LINE: text"
std::string located(const SourcePosition& where, std::string_view text);

// A fault that is shown to the user: its cause, then on the next line its remedy.
class Error : public std::runtime_error {
 public:
  explicit Error(std::string_view cause, std::string_view remedy = {});
  Error(const SourcePosition& where, std::string_view cause, std::string_view remedy = {});
};

class DiskFull : public Error {
 public:
  using Error::Error;
};

// Gives any Error from `work` this position.
template <class Work>
auto at_position(const SourcePosition& where, Work work) {
  try {
    return work();
  } catch (const Error& fault) {
    throw Error(where, fault.what());
  }
}

// Throws "cannot ACTION: " and the text of errno, as a DiskFull if that is the cause.
[[noreturn]] void throw_errno(std::string_view action);

// Writes "PROGRAM: text" to stderr, with later lines aligned under the first.
void report(std::string_view program, std::string_view text);
// What that writes.
std::string reported(std::string_view program, std::string_view text);

// For a server: one line on stderr, with the time.
void log_line(std::string_view text);

// Reports a fault in `work` under this heading, and carries on.
void reporting_faults(std::string_view heading, const std::function<void()>& work);

}  // namespace berth
