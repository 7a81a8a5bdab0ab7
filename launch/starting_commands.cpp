#include "launch/starting_commands.hpp"

#include <unistd.h>

#include <utility>

#include "base/process.hpp"

namespace berth::launch {

pid_t StartingCommands::run(Arguments command, const Fd& input, Connection::Handlers output) {
  // The command gets a pipe and not mpirun's own streams, because ssh would make those nonblocking.
  auto [ours, theirs] = pipe_pair();
  outputs_.emplace_back(loop_, std::move(ours), Framing::lines, std::move(output));
  command.insert(command.begin(), {berth_program(), "agent", "die-with-parent", std::to_string(::getpid())});
  // It runs in a process group of its own. Otherwise Ctrl-C would end it before mpirun could pass the signal
  // on to the ranks.
  return spawn({.arguments = command,
                .descriptors = {input.get(), theirs.get(), theirs.get()},
                .new_process_group = true});
}

}  // namespace berth::launch
