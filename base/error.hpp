#pragma once

#include <cstddef>
#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>

// base/ is the plumbing that the other folders use. It includes none of them.
//
//  errors and text   error, text, arguments, host_pattern, time, quantity, nesting
//  files             fd, files, database (SQLite)
//  processes         environment, process (start and wait), process_tree (find and kill), forked_task
//  communication     event_loop, connection, tcp, unix_socket, message, json, rank_record
//
// What they have in common is this header. A failure takes this path:
//  1. The code that notices it throws an Error, or calls throw_errno() after a failed system call.
//  2. A parser's caller adds the file and line, with at_position().
//  3. A command prints it with report(), and exits. A server that must carry on uses reporting_faults().
//
// These always hold:
//  - An Error's text is for the user. It gives the cause, and then the remedy if there is one.
//  - An Fd closes its descriptor, and spawn() gives a child only the descriptors that its Command lists.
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

// Runs `work`, and puts "FILE:LINE: " before the text of any Error that it throws.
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
// Returns the text that report() would write.
std::string reported(std::string_view program, std::string_view text);

// For a server: one line on stderr, with the time.
void log_line(std::string_view text);

// Reports a fault in `work` under this heading, and carries on.
void reporting_faults(std::string_view heading, const std::function<void()>& work);

}  // namespace berth
