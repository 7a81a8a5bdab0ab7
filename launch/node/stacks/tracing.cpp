#include "launch/node/stacks/tracing.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>

#include "base/error.hpp"
#include "base/text.hpp"

namespace berth::launch {
namespace {

enum class TraceeState { running, stopped, ended };

// WNOWAIT leaves the report in place. Taking it would discard a signal that the thread was about to get.
TraceeState tracee_state(pid_t thread) {
  siginfo_t report{};
  if (::waitid(P_PID, static_cast<id_t>(thread), &report, WSTOPPED | WEXITED | WNOHANG | WNOWAIT | __WALL) !=
      0)
    return TraceeState::ended;
  if (report.si_pid == 0) return TraceeState::running;
  return report.si_code == CLD_TRAPPED ? TraceeState::stopped : TraceeState::ended;
}

}  // namespace

std::vector<pid_t> interrupt_threads(pid_t process) {
  std::vector<pid_t> threads;
  int cause = ESRCH;
  std::error_code ended;
  for (std::filesystem::directory_iterator entry(fmt::format("/proc/{}/task", process), ended), end;
       !ended && entry != end; entry.increment(ended)) {
    const auto thread = static_cast<pid_t>(parse_integer(entry->path().filename().native()).value_or(0));
    if (::ptrace(PTRACE_SEIZE, thread, nullptr, nullptr) == 0 &&
        ::ptrace(PTRACE_INTERRUPT, thread, nullptr, nullptr) == 0) {
      threads.push_back(thread);
    } else {
      cause = errno;
    }
  }
  if (threads.empty()) {
    throw Error(cause == EPERM ? "ptrace is not permitted, or a debugger is attached"
                               : fmt::format("ptrace fails: {}", std::strerror(cause)));
  }
  return threads;
}

std::vector<pid_t> await_stop(std::vector<pid_t> threads, std::chrono::steady_clock::time_point deadline) {
  const auto runs = [](pid_t thread) { return tracee_state(thread) == TraceeState::running; };
  while (std::ranges::any_of(threads, runs) && std::chrono::steady_clock::now() < deadline)
    ::poll(nullptr, 0, 1);
  std::erase_if(threads, [](pid_t thread) { return tracee_state(thread) != TraceeState::stopped; });
  return threads;
}

}  // namespace berth::launch
