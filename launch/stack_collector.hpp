#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <set>
#include <string>

#include "base/event_loop.hpp"
#include "launch/rank_map.hpp"

namespace berth::launch {

// Gathers the ranks' stacks from all nodes, at most once in a job, and shows them when the job ends. Ranks
// whose stacks have the same text are shown together.
class StackCollector {
 public:
  struct Actions {
    std::function<void()> ask_nodes;
    std::function<void(const std::string&)> say;
  };

  // How long the nodes have to answer.
  static constexpr auto time_limit = Stacks::time_limit + std::chrono::seconds(1);

  StackCollector(EventLoop& loop, const RankMap& rank_map, Actions actions);

  void request();
  void receive(std::size_t node, const Stacks& stacks);

  // Shows the stacks, if any were requested, as soon as all nodes have answered or their time is up. It then
  // calls `then`.
  void show(std::function<void()> then);
  // Stops waiting for the nodes, and shows what has come.
  void give_up();

 private:
  void show_if_complete();

  EventLoop& loop_;
  const RankMap& rank_map_;
  Actions actions_;
  bool is_requested_ = false;
  std::set<std::size_t> awaited_nodes_;
  Stacks stacks_;
  std::function<void()> after_showing_;
};

}  // namespace berth::launch
