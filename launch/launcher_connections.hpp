#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "base/connection.hpp"
#include "launch/plan.hpp"
#include "launch/starter.hpp"

namespace berth::launch {

// The job's launchers, one on each node: it starts them, holds the lines to them and sees them off.
class Fleet {
 public:
  struct Handlers {
    std::function<void(std::size_t node, const Json& message)> heard;
    // Something worth showing that is no rank's output.
    std::function<void(const std::string&)> remarked;
    // A node has not come, or has gone.
    std::function<void(const std::string&)> lost;
    // After dismiss(), once no launcher is left.
    std::function<void()> gone;
  };

  Fleet(EventLoop& loop, const Plan& plan, const Settings& settings, Handlers handlers);

  // A node that is not connected misses it.
  void tell(std::size_t node, const std::string& frame);
  void tell_all(const std::string& frame);

  // Each kills its ranks, and sends what they had written and then Done. One that does not answer is dropped.
  void dismiss();
  bool is_dismissed() const { return dismissed_; }

 private:
  struct Link {
    pid_t child = 0;
    std::unique_ptr<Connection> line;
    bool connected = false;
    bool answered = false;
  };

  void start_nodes(Starter& starter, bool remote);
  void connect(std::size_t node, Fd socket);
  void hear(std::size_t node, const Json& message);
  void lose(std::size_t node, const std::string& message);
  void drop(std::size_t node);
  void check_answers();
  void reap();
  void check_gone();

  EventLoop& loop_;
  const Plan& plan_;
  const Settings& settings_;
  Handlers handlers_;
  Fd input_;
  std::unique_ptr<Starter> local_;
  std::unique_ptr<Starter> remote_;
  std::string setup_;
  std::vector<Link> links_;
  bool dismissed_ = false;
  bool gone_ = false;
};

}  // namespace berth::launch
