#pragma once

#include <sys/types.h>

#include <chrono>
#include <vector>

// Stops threads with ptrace. They go on when this process ends, however it ends, and one that was stopped by
// a signal before stays stopped. They get no signal from this.
namespace berth::launch {

// Asks all of a process's threads to stop, and does not wait. The main thread comes first. Throws if none
// can be traced.
std::vector<pid_t> interrupt_threads(pid_t process);

// Returns those of the threads that have stopped by the deadline. One that waits for a file server may never
// stop.
std::vector<pid_t> await_stop(std::vector<pid_t> threads, std::chrono::steady_clock::time_point deadline);

}  // namespace berth::launch
