#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/event_loop.hpp"
#include "launch/mpirun_options.hpp"

namespace berth::launch {

struct StartRequest {
  std::string node;
  // What the launcher is to read as its standard input, or -1 for nothing. It must stay open.
  int input = -1;
  // Gets the child of this process that ends when the launcher has. Several nodes may share one, and a node
  // that a relay starts has none.
  std::function<void(pid_t)> started;
  // Gets the connection to the launcher. That may happen at once, later, or never.
  std::function<void(Fd)> connected;
  // Gets each line that is written on the way, such as ssh's errors.
  std::function<void(std::string_view)> on_diagnostic;
};

// A way to start `berth agent launch` on a node.
class Starter {
 public:
  virtual ~Starter() = default;

  virtual void start(const std::vector<StartRequest>& requests) = 0;
  // After this call, it starts no more launchers.
  virtual void cancel() {}
  // The name to use in error messages.
  virtual std::string name() const = 0;
};

std::unique_ptr<Starter> local_starter();
// Starts launchers through srun or TM inside a job of Slurm, Torque or OpenPBS, and otherwise, or with -ssh,
// through ssh.
std::unique_ptr<Starter> remote_starter(EventLoop& loop, const MpirunOptions& options);

}  // namespace berth::launch
