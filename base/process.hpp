#pragma once

#include <sys/types.h>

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
  // Kept pending until the child unblocks them.
  std::vector<int> blocked_signals;
  // It then also forgets which signals this process ignores.
  bool new_session = false;
  bool new_process_group = false;
};

// As exec takes them: each NAME=VALUE, and pointers with a null behind the last.
std::vector<std::string> assignments(const Environment& environment);
std::vector<char*> c_strings(const std::vector<std::string>& strings);

// Throws if the command cannot be run.
pid_t spawn(const Command& command);

// Becomes the command.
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
// Runs the command to its end, in place of its own descriptors with these streams.
CommandResult run_to_end(Command command, std::string_view input = {});

struct EndedChild {
  pid_t pid;
  Exit exit;
};

// A child that has ended, if any. Does not block.
std::optional<EndedChild> reap_child();
// Blocks until one has.
EndedChild await_child();
bool has_children();

}  // namespace berth
