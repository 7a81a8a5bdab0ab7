#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/process.hpp"

namespace berth::launch {

// One of mpirun's programs.
struct Program {
  std::vector<std::string> arguments;
  // The absolute path of -wdir. If it is empty, the program starts in mpirun's directory.
  std::string directory;
  // These override the node's environment.
  Environment variables;
  // If this is not empty, it is run with the program's command as its arguments.
  std::string runscript;
};

// Searches PATH as a shell in `directory` would. Then it tries that directory and the current one, as
// other MPIs do.
std::optional<std::filesystem::path> find_program(const std::string& name, const Environment& environment,
                                                  const std::filesystem::path& directory);

// Wraps the command in a shell that reads the start-up file of -rcfile first.
std::vector<std::string> after_rcfile(const std::string& rcfile, const std::vector<std::string>& command);

}  // namespace berth::launch
