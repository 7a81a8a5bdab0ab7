#pragma once

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/environment.hpp"

namespace berth {

struct Command {
  std::vector<std::string> arguments;
  Environment environment = current_environment();
  // They become the child's descriptors 0, 1, 2 and so on. It gets no others.
  std::vector<int> descriptors = {0, 1, 2};
  std::filesystem::path directory;
  // The child starts with these signals blocked, so one that comes early waits until the child is ready.
  std::vector<int> blocked_signals;
  // The child leads a new session, and starts with the default action for every signal.
  bool new_session = false;
  bool new_process_group = false;
  // An open cgroup.procs, if the child is to run in that cgroup.
  int cgroup = -1;
};

// These build the arguments of exec: a NAME=VALUE for each variable, and a null-terminated array of pointers.
std::vector<std::string> assignments(const Environment& environment);
std::vector<char*> c_strings(const std::vector<std::string>& strings);

// Throws if the command cannot be run. If this process's real and effective users differ, the child has only
// the effective one.
pid_t spawn(const Command& command);

// Execs the command, which is looked up in PATH. Throws if that fails.
[[noreturn]] void replace_process(const std::vector<std::string>& arguments);

struct Exit {
  int code = 0;
  // Not 0 if a signal ended the process.
  int signal = 0;

  bool failed() const { return code != 0 || signal != 0; }
  int shell_status() const { return signal != 0 ? 128 + signal : code; }
};

// "exited with status 3", "was killed by signal 11 (Segmentation fault)"
std::string describe(Exit exit);

struct CommandResult {
  Exit exit;
  std::string output;
  std::string errors;
};
// Runs the command with this input, waits for it, and returns what it wrote. Command::descriptors is ignored.
CommandResult run_to_end(Command command, std::string_view input = {});

struct EndedChild {
  pid_t pid;
  Exit exit;
  // The largest resident set of the child, or of any one descendant that it has waited for.
  std::int64_t peak_resident_bytes = 0;
};

// Reaps a child that has ended, if there is one. It does not block.
std::optional<EndedChild> reap_child();
// Waits until a child has ended, and reaps it.
EndedChild await_child();
bool has_children();

}  // namespace berth
