#pragma once

#include <fcntl.h>
#include <pthread.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <string>
#include <vector>

#include "base/compat/descriptors.hpp"

// This takes the place of posix_spawn, which can close a child's other descriptors only from glibc 2.34,
// reports a failed exec only from 2.24, and can neither join a cgroup nor give up the real user.
namespace berth::compat {

struct Child {
  // The first of these paths that can be run is the program.
  std::vector<std::string> paths;
  // Each of these two ends with a null pointer.
  std::vector<char*> arguments;
  std::vector<char*> environment;
  // They become the child's descriptors 0, 1, 2 and so on. It gets no others.
  std::vector<int> descriptors;
  std::string directory;
  std::vector<int> blocked_signals;
  // The leader of a new session also starts with the default action for signals that its parent ignores.
  bool new_session = false;
  bool new_process_group = false;
  // An open cgroup.procs, if the child is to run in that cgroup.
  int cgroup = -1;
  // The child's real and saved users become its effective user.
  bool drops_real_user = false;
};

namespace detail {

// The parent's handlers must not run in a child that shares its memory. berth's event loop ignores SIGPIPE,
// and a program does not expect to inherit that.
inline void reset_signals(const Child& child) {
  for (int signal = 1; signal < NSIG; ++signal) {
    struct sigaction action {};
    if (::sigaction(signal, nullptr, &action) != 0 || action.sa_handler == SIG_DFL) continue;
    if (action.sa_handler != SIG_IGN || signal == SIGPIPE || child.new_session) std::signal(signal, SIG_DFL);
  }
  sigset_t blocked;
  sigemptyset(&blocked);
  for (const int signal : child.blocked_signals) sigaddset(&blocked, signal);
  ::sigprocmask(SIG_SETMASK, &blocked, nullptr);
}

// Returns only after a fault, with its errno. As in a shell's search of PATH, a file that may not be run is
// passed over, but is the fault if there is no other.
inline int exec_first_path(const Child& child) {
  int fault = ENOENT;
  for (const std::string& path : child.paths) {
    ::execve(path.c_str(), child.arguments.data(), child.environment.data());
    if (errno != EACCES && errno != ENOENT && errno != ENOTDIR && errno != ESTALE) return errno;
    if (fault != EACCES) fault = errno;
  }
  return fault;
}

// Returns only after a fault, with its errno. The last descriptor is the pipe for that report.
inline int become(Child& child) {
  const uid_t user = ::geteuid();
  if (child.cgroup >= 0 && ::write(child.cgroup, "0", 1) != 1) return errno;
  if (child.drops_real_user && ::setresuid(user, user, user) != 0) return errno;
  if (!keep_only(child.descriptors)) return errno;
  child.descriptors.back() = static_cast<int>(child.descriptors.size()) - 1;
  ::fcntl(child.descriptors.back(), F_SETFD, FD_CLOEXEC);
  if (!child.directory.empty() && ::chdir(child.directory.c_str()) != 0) return errno;
  if (child.new_session) ::setsid();
  if (child.new_process_group) ::setpgid(0, 0);
  reset_signals(child);
  return exec_first_path(child);
}

[[noreturn]] inline void run(Child& child, const std::array<int, 2>& report) {
  // If the parent's standard streams are closed, the pipe may have their numbers, and must give them up.
  child.descriptors.back() = ::fcntl(report[1], F_DUPFD, static_cast<int>(child.descriptors.size()));
  for (const int end : report) ::close(end);
  const int fault = become(child);
  ::_exit(::write(child.descriptors.back(), &fault, sizeof fault) > 0 ? 127 : 126);
}

// vfork copies no page tables, and is safe in a rank whose memory a network adapter has pinned. But a child
// that changes its user must not share its parent's memory.
[[gnu::noinline]] inline pid_t fork_and_run(Child& child, const std::array<int, 2>& report) {
  // NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork): the child only execs.
  const pid_t pid = child.drops_real_user ? ::fork() : ::vfork();
  if (pid == 0) run(child, report);
  return pid;
  // NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
}

}  // namespace detail

// Returns once the child runs its program. If it cannot, the result is -1, and errno says why.
inline pid_t spawn(Child child) {
  std::array<int, 2> report{};
  child.descriptors.push_back(-1);
  if (::pipe2(report.data(), O_CLOEXEC) != 0) return -1;
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  ::pthread_sigmask(SIG_SETMASK, &all, &before);
  const pid_t pid = detail::fork_and_run(child, report);
  int fault = pid < 0 ? errno : 0;
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
  ::close(report[1]);
  if (pid > 0 && TEMP_FAILURE_RETRY(::read(report[0], &fault, sizeof fault)) > 0)
    TEMP_FAILURE_RETRY(::waitpid(pid, nullptr, 0));
  ::close(report[0]);
  errno = fault;
  return fault == 0 ? pid : -1;
}

}  // namespace berth::compat
