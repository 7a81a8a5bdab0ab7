#include "launch/stack_collector.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

namespace berth::launch {
namespace {

// The crashed ranks come first, and otherwise the order is that of the ranks.
std::string folded_stacks(const Stacks& stacks) {
  std::map<std::pair<bool, int>, std::string> groups;
  for (const auto& [text, unsorted] : stacks.ranks_by_text) {
    std::vector<int> ranks = unsorted;
    std::ranges::sort(ranks);
    groups[{!text.starts_with(Stacks::crash_prefix), ranks.at(0)}] =
        fmt::format("\n{}: {}", ranks_text(ranks), text);
  }
  std::string message = "the ranks' stacks, innermost call first:";
  for (const auto& [order, group] : groups) message += group;
  return message;
}

}  // namespace

StackCollector::StackCollector(EventLoop& loop, const RankMap& rank_map, Actions actions)
    : loop_(loop), rank_map_(rank_map), actions_(std::move(actions)) {}

void StackCollector::request() {
  if (std::exchange(is_requested_, true)) return;
  for (std::size_t node = 0; node < rank_map_.nodes.size(); ++node) awaited_nodes_.insert(node);
  actions_.ask_nodes();
  loop_.after(time_limit, [this] { give_up(); });
}

void StackCollector::receive(std::size_t node, const Stacks& stacks) {
  if (awaited_nodes_.erase(node) == 0) return;
  for (const auto& [text, ranks] : stacks.ranks_by_text) {
    std::vector<int>& alike = stacks_.ranks_by_text[text];
    alike.insert(alike.end(), ranks.begin(), ranks.end());
  }
  if (after_showing_) show_if_complete();
}

void StackCollector::show(std::function<void()> then) {
  after_showing_ = std::move(then);
  show_if_complete();
}

void StackCollector::give_up() {
  for (const std::size_t node : std::exchange(awaited_nodes_, {})) {
    for (const RankSpec& task : rank_map_.nodes[node].tasks)
      stacks_.ranks_by_text["no stack: the node has not answered"].push_back(task.rank);
  }
  show_if_complete();
}

void StackCollector::show_if_complete() {
  if (!awaited_nodes_.empty()) return;
  if (!stacks_.ranks_by_text.empty()) actions_.say(folded_stacks(std::exchange(stacks_, {})));
  if (after_showing_) std::exchange(after_showing_, nullptr)();
}

}  // namespace berth::launch
