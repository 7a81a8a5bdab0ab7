#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "base/process.hpp"
#include "nodeagent/grant.hpp"

namespace berth::launch {

// One of mpirun's programs.
struct Program {
  std::vector<std::string> arguments;
  // Absolute. Empty for mpirun's own.
  std::string directory;
  // Laid over the node's environment.
  Environment variables;
  // Run with the program as its arguments, if not empty.
  std::string runscript;
};

class NoSuchProgram : public Error {
 public:
  static constexpr int status = 127;
  using Error::Error;
};

// As a shell in the program's directory would, but that directory and then the current one are tried last,
// as other MPIs do.
std::optional<std::filesystem::path> find_program(const std::string& name, const Environment& environment,
                                                  const std::filesystem::path& directory);

// In this process's environment, without the node's values.
Command command_for(const Program& program);

// With the job's grant on this node laid over whatever another node's had set. `program` reports any notice.
Environment node_environment(Environment environment, const std::string& node,
                             const std::optional<Grant>& grant, std::string_view program);

// A shell that reads the start-up file, and then becomes the command.
std::vector<std::string> after_rcfile(const std::string& rcfile, const std::vector<std::string>& command);

}  // namespace berth::launch
