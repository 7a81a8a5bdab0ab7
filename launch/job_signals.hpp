#pragma once

#include <csignal>
#include <functional>

#include "base/event_loop.hpp"

namespace berth::launch {

// Sorts the signals that mpirun gets. Those that end a program go to `interrupt`, and those that are meant
// for the ranks go to `forward`.
inline void handle_job_signals(EventLoop& loop, const std::function<void(int)>& interrupt,
                               const std::function<void(int)>& forward) {
  loop.on_signals({SIGINT, SIGQUIT, SIGTERM, SIGHUP}, interrupt);
  loop.on_signals({SIGUSR1, SIGUSR2, SIGCONT}, forward);
  // Ctrl-Z stops the ranks, and then mpirun itself, so that the shell sees a stopped job.
  loop.on_signals({SIGTSTP}, [forward](int) {
    forward(SIGSTOP);
    std::raise(SIGSTOP);
  });
}

}  // namespace berth::launch
