#pragma once

#include <deque>
#include <functional>
#include <string_view>

#include "base/arguments.hpp"
#include "base/connection.hpp"

namespace berth::launch {

// Runs the commands that start node launchers on other machines, such as ssh and srun, and reads their
// output.
class StartingCommands {
 public:
  explicit StartingCommands(EventLoop& loop) : loop_(loop) {}

  // The command is killed if this process is. `output` gets each line that it writes, and then the end.
  pid_t run(Arguments command, const Fd& input, Connection::Handlers output);

 private:
  EventLoop& loop_;
  std::deque<Connection> outputs_;
};

}  // namespace berth::launch
