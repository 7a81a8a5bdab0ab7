#pragma once

#include <cstddef>

namespace berth::launch {

// Counts the answers in an exchange to which each node contributes exactly once, round after round.
class NodeCounter {
 public:
  explicit NodeCounter(std::size_t nodes) : nodes_(nodes) {}

  // Returns true for the last answer of a round. The next call then belongs to the next round.
  bool count_answer() {
    answers_ = (answers_ + 1) % nodes_;
    return answers_ == 0;
  }

 private:
  std::size_t nodes_;
  std::size_t answers_ = 0;
};

}  // namespace berth::launch
