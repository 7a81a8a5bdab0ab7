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
  // Gets the connection to the launcher. That may happen at once, later, or never.
  std::function<void(Fd)> connected;
  // Gets each line that is written on the way, such as ssh's errors.
  std::function<void(std::string_view)> on_diagnostic;
};

// A way to start `berth agent launch` on a node.
class Starter {
 public:
  virtual ~Starter() = default;

  // For each request, gives a child of this process that ends when the launcher has. Several may share one.
  virtual std::vector<pid_t> start(const std::vector<StartRequest>& requests) = 0;
  // The name to use in error messages.
  virtual std::string name() const = 0;
};

std::unique_ptr<Starter> local_starter();
// Starts launchers through srun or TM inside a Slurm or Torque job, and otherwise, or with -ssh, through ssh.
std::unique_ptr<Starter> remote_starter(EventLoop& loop, const MpirunOptions& options);

}  // namespace berth::launch
