#include "base/process.hpp"

#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "base/compat/spawn.hpp"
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

// The paths at which a shell would look for the program, in order.
std::vector<std::string> search_paths(const std::string& program) {
  if (program.empty() || program.find('/') != std::string::npos) return {program};
  std::vector<std::string> paths;
  const std::string directories = variable("PATH").value_or("/bin:/usr/bin");
  for (const std::string_view directory : split(directories, ':'))
    paths.push_back(std::filesystem::path(directory) / program);
  return paths;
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
  const std::vector<std::string> environment = assignments(command.environment);
  const pid_t pid = compat::spawn({.paths = search_paths(command.arguments.front()),
                                   .arguments = c_strings(command.arguments),
                                   .environment = c_strings(environment),
                                   .descriptors = command.descriptors,
                                   .directory = command.directory,
                                   .blocked_signals = command.blocked_signals,
                                   .new_session = command.new_session,
                                   .new_process_group = command.new_process_group,
                                   .cgroup = command.cgroup,
                                   .drops_real_user = ::getuid() != ::geteuid()});
  if (pid < 0) throw_errno("run " + quote(command.arguments.front()));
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
