#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "base/connection.hpp"
#include "launch/rank_map.hpp"
#include "launch/starter.hpp"

namespace berth::launch {

// Starts a node launcher on each of the job's nodes, holds the connections to them, and shuts them down.
class LauncherConnections {
 public:
  struct Handlers {
    std::function<void(std::size_t node, const Json& message)> on_message;
    // Gets text that is no rank's output, such as ssh's warnings.
    std::function<void(const std::string&)> on_diagnostic;
    // Gets the message for a launcher that did not start, or that has died.
    std::function<void(const std::string&)> on_lost;
    // Called once after shut_down(), when no launcher is left.
    std::function<void()> on_all_exited;
  };

  LauncherConnections(EventLoop& loop, const RankMap& rank_map, const MpirunOptions& options,
                      Handlers handlers);

  // A node that is not connected does not get the message.
  void send(std::size_t node, const std::string& frame);
  void broadcast(const std::string& frame);

  // Each launcher kills its ranks, sends their last output, and then sends LauncherDone. One that does not
  // answer in time is dropped.
  void shut_down();

 private:
  struct Launcher {
    // mpirun's child for this node: the launcher itself, or the program that starts it. It is 0 once reaped,
    // or if there is none.
    pid_t child = 0;
    std::unique_ptr<Connection> connection;
    bool connected = false;
    // True once the launcher has sent Ready.
    bool answered = false;
  };

  void start_nodes(Starter& starter, bool remote);
  void connect(std::size_t node, Fd socket);
  void receive(std::size_t node, const Json& message);
  void lose(std::size_t node, const std::string& message);
  void drop(std::size_t node);
  void check_answers();
  void reap();
  void check_all_exited();

  EventLoop& loop_;
  const RankMap& rank_map_;
  const MpirunOptions& options_;
  Handlers handlers_;
  Fd input_;
  std::unique_ptr<Starter> local_;
  std::unique_ptr<Starter> remote_;
  std::string setup_;
  std::vector<Launcher> launchers_;
  bool shutting_down_ = false;
  bool all_exited_ = false;
};

}  // namespace berth::launch
