#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/error.hpp"
#include "launch/protocol/program.hpp"
#include "nodeagent/grant.hpp"

namespace berth::launch {

class NoSuchProgram : public Error {
 public:
  // A shell exits with the same status when it finds no command.
  static constexpr int status = 127;
  using Error::Error;
};

// The command that runs the program in this process's environment. node_environment() adds the node's part.
Command command_for(const Program& program);

// A rank inherits mpirun's environment, which describes the grant on the job's first node. This replaces
// those variables with the ones for `grant`. Any notice is reported under the name `program`.
Environment node_environment(Environment environment, const std::string& node,
                             const std::optional<Grant>& grant, std::string_view program);

}  // namespace berth::launch
