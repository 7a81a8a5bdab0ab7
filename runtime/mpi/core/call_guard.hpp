#pragma once

#include <chrono>
#include <cstdint>

#include "runtime/mpi/common/failure.hpp"

namespace berth::runtime::mpi {

// A call in a program of one thread pays for only one test of this. In the last state each call must take the
// library's lock, or be timed, or both.
enum class LibraryState : std::uint8_t { not_running, running, running_with_overhead };
inline LibraryState library_state = LibraryState::not_running;

// Lasts for one MPI call. It refuses the call while MPI is not initialized. It holds the library's lock under
// MPI_THREAD_MULTIPLE, and also before any thread level is known. Under `mpirun -M` it times the call.
class CallGuard {
 public:
  // When the standard allows the call.
  enum When { while_running, anytime };

  explicit CallGuard(const char* call, When when = while_running) : call_(call) {
    if (library_state != LibraryState::running) [[unlikely]] {
      overhead_ = enter(when);
    }
    if (when == while_running) current_call = call;
  }
  CallGuard(const CallGuard&) = delete;
  CallGuard& operator=(const CallGuard&) = delete;
  ~CallGuard() {
    if (overhead_.is_locked || overhead_.is_timed) [[unlikely]] {
      leave(call_, overhead_);
    }
  }

 private:
  struct Overhead {
    bool is_locked;
    bool is_timed;
    std::chrono::steady_clock::time_point start;
  };

  // These are static, so that the guard can stay in registers.
  [[gnu::cold]] static Overhead enter(When when);
  [[gnu::cold]] static void leave(const char* call, Overhead overhead);

  const char* call_;
  Overhead overhead_{};
};

}  // namespace berth::runtime::mpi
