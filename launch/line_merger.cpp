#include "launch/line_merger.hpp"

#include <algorithm>
#include <utility>

namespace berth::launch {

std::string LineMerger::add(int rank, std::string_view bytes, Time now) {
  constexpr std::size_t smallest_buffer = 4096;
  Unfinished& line = unfinished_[rank];
  // A large write can arrive in several parts.
  line.is_cut_by_buffer =
      bytes.size() >= smallest_buffer || (line.is_cut_by_buffer && now - line.last_write < pause);
  line.last_write = now;

  const bool goes_on_open_line = open_line_ == rank && line.text.empty() && shows_early(line);
  std::size_t ready = bytes.rfind('\n') + 1;
  if (ready == 0 && goes_on_open_line) ready = bytes.size();
  std::string text =
      ready == 0 ? "" : pass_or_queue(rank, std::exchange(line.text, {}).append(bytes.substr(0, ready)), now);
  if (line.text.empty()) line.first_write = now;
  line.text += bytes.substr(ready);
  return line.text.size() > longest_line ? text + flush(rank, now) : text;
}

bool LineMerger::shows_early(const Unfinished& line) const { return on_terminal_ || !line.is_cut_by_buffer; }

std::string LineMerger::release(Time now) {
  std::string text = !waiting_.empty() && now - waiting_.front().since >= longest_wait ? pass_waiting() : "";
  for (auto& [rank, line] : unfinished_) {
    if (line.text.empty() || !shows_early(line) || now - line.first_write < pause) continue;
    if (others_wait_ && open_line_ != rank) continue;
    // A progress bar redraws its line, so it loses nothing when that is broken.
    const bool is_redrawn = line.text.find('\r') != std::string::npos;
    text += pass_on(rank, std::exchange(line.text, {}));
    others_wait_ = !is_redrawn && !on_terminal_;
  }
  return text;
}

bool LineMerger::has_pending_text() const {
  return !waiting_.empty() || std::ranges::any_of(unfinished_, [&](const auto& entry) {
    return !entry.second.text.empty() && shows_early(entry.second);
  });
}

std::string LineMerger::flush(int rank, Time now) {
  const std::string text = pass_or_queue(rank, std::exchange(unfinished_[rank].text, {}), now);
  return open_line_ == rank ? text + pass_waiting() : text;
}

std::string LineMerger::flush_all() {
  std::string text = open_line_ ? flush(*open_line_) : "";
  for (const auto& [rank, line] : unfinished_) text += flush(rank);
  return text;
}

std::string LineMerger::break_line() {
  const std::string text = pass_waiting();
  return std::exchange(open_line_, std::nullopt) ? text + "\n" : text;
}

std::string LineMerger::pass_or_queue(int rank, std::string text, Time now) {
  if (text.empty()) return "";
  if (others_wait_ && open_line_ != rank) {
    waiting_bytes_ += text.size();
    waiting_.push_back({rank, std::move(text), now});
    return waiting_bytes_ > longest_line ? pass_waiting() : "";
  }
  const std::string passed = pass_on(rank, text);
  return open_line_ ? passed : passed + pass_waiting();
}

std::string LineMerger::pass_waiting() {
  others_wait_ = false;
  waiting_bytes_ = 0;
  std::string text;
  for (; !waiting_.empty(); waiting_.pop_front())
    text += pass_on(waiting_.front().rank, waiting_.front().text);
  return text;
}

std::string LineMerger::pass_on(int rank, std::string_view text) {
  if (text.empty()) return "";
  std::string ready = open_line_ && open_line_ != rank ? "\n" : "";
  if (open_line_ != rank) open_line_.reset();
  while (!text.empty()) {
    const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
    if (label_ && !open_line_) ready += std::to_string(rank) + ": ";
    ready += line;
    open_line_ = line.ends_with('\n') ? std::nullopt : std::optional(rank);
    text.remove_prefix(line.size());
  }
  return ready;
}

}  // namespace berth::launch
