#pragma once

#include <array>
#include <functional>

#include "base/event_loop.hpp"
#include "launch/line_merger.hpp"
#include "launch/protocol/messages.hpp"

namespace berth::launch {

// mpirun's output and errors. It writes in the background, so a reader that stalls cannot keep mpirun from
// ending the job.
class Console {
 public:
  // `on_write_error` gets the errno of a write that failed.
  Console(EventLoop& loop, bool label, bool single_rank, std::function<void(int)> on_write_error);

  void show(const Output& output, std::function<void()> then);
  // These write to standard error, after all earlier output. say() puts mpirun's name first.
  void say(std::string_view message);
  void print(const std::string& lines);
  void flush(std::function<void()> then);

  bool is_writing() const { return pending_writes_ > 0; }

 private:
  LineMerger& merger(int stream) { return mergers_.at(one_file_ ? 0 : static_cast<std::size_t>(stream - 1)); }
  void write(
      int stream, std::string bytes, std::function<void()> then = [] {});
  void release_later();

  EventLoop& loop_;
  std::array<LineMerger, 2> mergers_;
  bool single_rank_;
  // True if standard output and standard error are the same file, so that their lines must be merged too.
  bool one_file_;
  std::function<void(int)> on_write_error_;
  bool release_is_due_ = false;
  int pending_writes_ = 0;
};

}  // namespace berth::launch
