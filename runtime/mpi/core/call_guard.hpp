#pragma once

#include <cstdint>

#include "runtime/mpi/common/failure.hpp"

namespace berth::runtime::mpi {

// Both facts are in one variable, so that a call in a program of one thread pays for only one test.
enum class LibraryState : std::uint8_t { not_running, running, running_with_threads };
inline LibraryState library_state = LibraryState::not_running;

// Lasts for one MPI call. It refuses the call before MPI_Init and after MPI_Finalize, and under
// MPI_THREAD_MULTIPLE it holds the library's lock.
class CallGuard {
 public:
  // When the standard allows the call.
  enum When { while_running, anytime };

  explicit CallGuard(const char* call, When when = while_running) {
    if (library_state != LibraryState::running) [[unlikely]] {
      locked_ = lock_or_refuse(when);
    }
    if (when == while_running) current_call = call;
  }
  CallGuard(const CallGuard&) = delete;
  CallGuard& operator=(const CallGuard&) = delete;
  ~CallGuard() {
    if (locked_) [[unlikely]] {
      unlock();
    }
  }

 private:
  [[gnu::cold]] static bool lock_or_refuse(When when);
  [[gnu::cold]] static void unlock();

  bool locked_ = false;
};

}  // namespace berth::runtime::mpi
