#pragma once

#include "runtime/mpi/core/world.hpp"

namespace berth::mpi {

// One word, so that a call in a program of one thread pays for one test.
enum class Gate : std::uint8_t { closed, open, by_turns };
inline Gate gate = Gate::closed;

// Lasts for one MPI call.
class Entry {
 public:
  enum When { while_running, anytime };

  explicit Entry(const char* call, When when = while_running) {
    if (gate != Gate::open) [[unlikely]] {
      locked_ = enter_slowly(when);
    }
    if (when == while_running) current_call = call;
  }
  Entry(const Entry&) = delete;
  Entry& operator=(const Entry&) = delete;
  ~Entry() {
    if (locked_) [[unlikely]] {
      leave();
    }
  }

 private:
  [[gnu::cold]] static bool enter_slowly(When when);
  [[gnu::cold]] static void leave();

  bool locked_ = false;
};

}  // namespace berth::mpi
