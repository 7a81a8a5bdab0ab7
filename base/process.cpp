#include "base/process.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <tuple>

#include "base/error.hpp"
#include "base/fd.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace berth {
namespace {

std::optional<EndedChild> collect_child(int flags, pid_t which = -1) {
  int status = 0;
  rusage usage{};
  const auto pid = static_cast<pid_t>(TEMP_FAILURE_RETRY(::wait4(which, &status, flags, &usage)));
  if (pid <= 0) return std::nullopt;
  return EndedChild{
      pid, WIFSIGNALED(status) ? Exit{.signal = WTERMSIG(status)} : Exit{.code = WEXITSTATUS(status)},
      usage.ru_maxrss * 1024};
}

// Does in a forked child what posix_spawn would. It returns only after a fault, with errno set. `report` is a
// pipe, which stays open until the exec, and may get another number.
void exec_in_child(const Command& command, int& report) {
  const uid_t user = ::geteuid();
  if ((command.cgroup >= 0 && ::write(command.cgroup, "0", 1) != 1) || ::setresuid(user, user, user) != 0)
    return;
  const int count = static_cast<int>(command.descriptors.size());
  report = ::fcntl(report, F_DUPFD_CLOEXEC, count);
  for (int target = 0; const int source : command.descriptors) {
    if (::dup2(source, target) < 0 || ::fcntl(target++, F_SETFD, 0) != 0) return;
  }
  if (report != count) report = ::dup3(report, count, O_CLOEXEC);
  ::closefrom(count + 1);
  if (!command.directory.empty() && ::chdir(command.directory.c_str()) != 0) return;
  if (command.new_session) ::setsid();
  if (command.new_process_group) ::setpgid(0, 0);
  for (int signal = 1; signal < NSIG; ++signal) std::signal(signal, SIG_DFL);
  sigset_t blocked;
  sigemptyset(&blocked);
  for (const int signal : command.blocked_signals) sigaddset(&blocked, signal);
  ::sigprocmask(SIG_SETMASK, &blocked, nullptr);
  ::execvpe(command.arguments.front().c_str(), c_strings(command.arguments).data(),
            c_strings(assignments(command.environment)).data());
}

// posix_spawn can neither join a cgroup nor give up the real user.
pid_t spawn_by_fork(const Command& command) {
  Fd faults;
  Fd report;
  std::tie(faults, report) = pipe_pair();
  const pid_t pid = ::fork();
  if (pid < 0) throw_errno("start a process");
  if (pid == 0) {
    int descriptor = report.get();
    exec_in_child(command, descriptor);
    const int fault = errno;
    ::_exit(::write(descriptor, &fault, sizeof fault) > 0 ? 127 : 126);
  }
  report = {};
  int fault = 0;
  if (TEMP_FAILURE_RETRY(::read(faults.get(), &fault, sizeof fault)) <= 0) return pid;
  collect_child(0, pid);
  errno = fault;
  throw_errno("run " + quote(command.arguments.front()));
}

}  // namespace

std::vector<char*> c_strings(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> assignments(const Environment& environment) {
  std::vector<std::string> all;
  all.reserve(environment.size());
  for (const auto& [name, value] : environment) all.push_back(fmt::format("{}={}", name, value));
  return all;
}

pid_t spawn(const Command& command) {
  if (command.cgroup >= 0 || ::getuid() != ::geteuid()) return spawn_by_fork(command);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  int target = 0;
  for (const int source : command.descriptors) posix_spawn_file_actions_adddup2(&actions, source, target++);
  posix_spawn_file_actions_addclosefrom_np(&actions, target);
  if (!command.directory.empty()) posix_spawn_file_actions_addchdir_np(&actions, command.directory.c_str());

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : command.blocked_signals) sigaddset(&signals, signal);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigemptyset(&signals);
  // EventLoop ignores SIGPIPE, and the child must not inherit that.
  sigaddset(&signals, SIGPIPE);
  if (command.new_session) sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  const int flags = POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                    (command.new_session ? POSIX_SPAWN_SETSID : 0) |
                    (command.new_process_group ? POSIX_SPAWN_SETPGROUP : 0);
  posix_spawnattr_setflags(&attributes, static_cast<short>(flags));

  pid_t pid = 0;
  const int fault =
      posix_spawnp(&pid, command.arguments.front().c_str(), &actions, &attributes,
                   c_strings(command.arguments).data(), c_strings(assignments(command.environment)).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (fault != 0) {
    errno = fault;
    throw_errno("run " + quote(command.arguments.front()));
  }
  return pid;
}

void replace_process(const std::vector<std::string>& arguments) {
  ::execvp(arguments.front().c_str(), c_strings(arguments).data());
  throw_errno("run " + quote(arguments.front()));
}

std::string describe(Exit exit) {
  if (exit.signal == 0) return fmt::format("exited with status {}", exit.code);
  return fmt::format("was killed by signal {} ({})", exit.signal, ::strsignal(exit.signal));
}

std::optional<EndedChild> reap_child() { return collect_child(WNOHANG); }

EndedChild await_child() {
  const auto child = collect_child(0);
  if (!child) throw_errno("wait for a child");
  return *child;
}

CommandResult run_to_end(Command command, std::string_view input) {
  const std::array streams = {memory_file(input), memory_file(), memory_file()};
  command.descriptors = {streams[0].get(), streams[1].get(), streams[2].get()};
  const auto child = collect_child(0, spawn(command));
  if (!child) throw_errno("wait for " + quote(command.arguments.front()));
  const auto written = [&](const Fd& stream) {
    ::lseek(stream.get(), 0, SEEK_SET);
    return read_all(stream.get(), "the output of " + command.arguments.front(), mebibytes(1024));
  };
  return {child->exit, written(streams[1]), written(streams[2])};
}

bool has_children() {
  siginfo_t child{};
  return ::waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) == 0;
}

}  // namespace berth
