#pragma once

#include <chrono>
#include <cstddef>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace berth::launch {

// Merges what the ranks write to one stream, so that no line holds the text of two.
//
// Text without a newline, such as a prompt or a progress bar, is shown after a short pause. Its line is then
// open, and the other ranks' lines wait a while for the rest of it, so that it too stays whole. The tail of a
// large write is not shown early: there a full stdio buffer has cut the line, and the rest may be hours away.
class LineMerger {
 public:
  using Time = std::chrono::steady_clock::time_point;

  // Past this, a line is passed on in pieces.
  static constexpr std::size_t longest_line = std::size_t{1} << 20;
  static constexpr std::chrono::milliseconds pause{200};
  static constexpr std::chrono::seconds longest_wait{10};

  // On a terminal, all unfinished text is shown, and no line waits.
  explicit LineMerger(bool label, bool on_terminal = false) : label_(label), on_terminal_(on_terminal) {}

  // Takes a rank's output. Like the four methods below, it returns the text that is to be written now.
  std::string add(int rank, std::string_view bytes, Time now = {});
  // Gives up the unfinished lines whose pause is over, and the lines that have waited long enough.
  std::string release(Time now);
  // Gives up the rank's unfinished line, when no more of it is expected.
  std::string flush(int rank, Time now = {});
  std::string flush_all();
  // Gives up the lines that wait and ends any open line, so that mpirun can write a line of its own.
  std::string break_line();

  // Whether a later release() could give more.
  bool has_pending_text() const;

 private:
  struct Unfinished {
    std::string text;
    Time first_write;
    Time last_write;
    bool is_cut_by_buffer = false;
  };
  struct Waiting {
    int rank;
    std::string text;
    Time since;
  };

  bool shows_early(const Unfinished& line) const;
  std::string pass_or_queue(int rank, std::string text, Time now);
  std::string pass_waiting();
  std::string pass_on(int rank, std::string_view text);

  bool label_;
  bool on_terminal_;
  std::map<int, Unfinished> unfinished_;
  std::optional<int> open_line_;
  bool others_wait_ = false;
  std::deque<Waiting> waiting_;
  std::size_t waiting_bytes_ = 0;
};

}  // namespace berth::launch
