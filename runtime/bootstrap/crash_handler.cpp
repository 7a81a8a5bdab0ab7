#include "runtime/bootstrap/crash_handler.hpp"

#include <dlfcn.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <string_view>

#include "runtime/bootstrap/pmi1_connection.hpp"

namespace berth::runtime {
namespace {

constexpr std::array crash_signals{SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};

struct CrashState {
  // The rank's process. A child that it forks inherits the handler, but must not speak for the rank.
  std::atomic<pid_t> rank;
  int socket;
  std::array<struct sigaction, NSIG> earlier_actions;
  std::atomic<bool> is_claimed;
  std::atomic<bool> is_answered;
} crash_state;

// This runs in a signal handler, so it allocates nothing.
void report_crash() {
  constexpr std::string_view line = "cmd=berth_crash\n";
  if (::send(crash_state.socket, line.data(), line.size(), MSG_NOSIGNAL | MSG_DONTWAIT) < 0) return;
  // The launcher answers sooner than this, unless it is stopped or cut off from mpirun.
  constexpr int time_limit_ms = 10'000;
  pollfd answer{crash_state.socket, POLLIN};
  TEMP_FAILURE_RETRY(::poll(&answer, 1, time_limit_ms));
}

void handle_crash(int signal, siginfo_t* details, void* /*context*/) {
  if (crash_state.rank == ::getpid()) {
    if (!crash_state.is_claimed.exchange(true)) {
      report_crash();
      crash_state.is_answered = true;
    }
    // Threads often crash together, and a later one must not end the process before the stack is read.
    while (!crash_state.is_answered) ::poll(nullptr, 0, 10);
  }
  ::sigaction(signal, &crash_state.earlier_actions[static_cast<std::size_t>(signal)], nullptr);
  // The signal is blocked until this handler returns. So it arrives again at the faulting instruction, and
  // with the same details.
  if (details == nullptr ||
      ::syscall(SYS_rt_tgsigqueueinfo, ::getpid(), ::syscall(SYS_gettid), signal, details) != 0)
    std::raise(signal);
}

bool may_replace(const struct sigaction& action) {
  if (action.sa_handler == SIG_DFL) return true;
  Dl_info owner{};
  return ::dladdr(reinterpret_cast<void*>(action.sa_handler), &owner) != 0 &&
         std::string_view(owner.dli_fname).find("/libgfortran") != std::string_view::npos;
}

// After a stack overflow, a handler can run only on another stack. The memory is never freed, since the
// thread that ends MPI need not be the one that uses it.
void provide_signal_stack() {
  stack_t stack{};
  if (::sigaltstack(nullptr, &stack) != 0 || (stack.ss_flags & SS_DISABLE) == 0) return;
  constexpr std::size_t size = std::size_t{256} << 10;
  void* const memory = ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  stack = {.ss_sp = memory, .ss_size = size};
  if (memory != MAP_FAILED) ::sigaltstack(&stack, nullptr);
}

void install_crash_handler(int socket) {
  crash_state.socket = socket;
  crash_state.rank = ::getpid();
  struct sigaction ours {};
  ours.sa_sigaction = handle_crash;
  ours.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigfillset(&ours.sa_mask);
  for (const int signal : crash_signals) {
    struct sigaction& earlier = crash_state.earlier_actions[static_cast<std::size_t>(signal)];
    if (::sigaction(signal, nullptr, &earlier) != 0 || !may_replace(earlier)) continue;
    if (signal == SIGSEGV) provide_signal_stack();
    ::sigaction(signal, &ours, nullptr);
  }
}

void uninstall_crash_handler() {
  crash_state.rank = 0;
  for (const int signal : crash_signals) {
    struct sigaction current {};
    if (::sigaction(signal, nullptr, &current) == 0 && current.sa_sigaction == handle_crash)
      ::sigaction(signal, &crash_state.earlier_actions[static_cast<std::size_t>(signal)], nullptr);
  }
}

bool crash_handler_is_wanted() {
  const char* const setting = std::getenv("BERTH_CRASH_HANDLER");
  if (setting != nullptr && std::string_view(setting) == "0") return false;
  // Each of Valgrind's tools reports a crash itself, but only one that the program does not handle.
  const char* const preloaded = std::getenv("LD_PRELOAD");
  return preloaded == nullptr ||
         std::string_view(preloaded).find("/vgpreload_core") == std::string_view::npos;
}

}  // namespace

CrashHandler::CrashHandler(const LauncherSupport& launcher) {
  const auto socket = pmi1_socket();
  if (!launcher.records || !socket) return;
  // A child of the launcher reads the stacks. Where Yama restricts ptrace, this lets in the job's processes,
  // and nobody else.
  if (launcher.ancestor != 0) ::prctl(PR_SET_PTRACER, launcher.ancestor);
  if (!crash_handler_is_wanted()) return;
  install_crash_handler(*socket);
  uninstall_ = uninstall_crash_handler;
}

}  // namespace berth::runtime
