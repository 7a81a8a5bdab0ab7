#pragma once

#include <functional>
#include <optional>
#include <string>

#include "launch/node_counter.hpp"
#include "launch/protocol/messages.hpp"

namespace berth::launch {

// Decides when the ranks may start. Several mpiruns in one job divide its contexts, so each node launcher
// first claims its part and answers Ready. If any node lacks contexts, all nodes give theirs back and try
// again after a pause. Otherwise two mpiruns could each hold one node and wait for ever for the other's.
class ContextHandshake {
 public:
  // `say` shows a message to the user. It is called once, at the first retry.
  ContextHandshake(std::size_t nodes, std::function<void(const std::string&)> say)
      : answered_(nodes), say_(std::move(say)) {}

  // After the last node's answer, returns the decision for all nodes.
  std::optional<StartDecision> answer(const std::string& node, const Ready& ready);

  bool ranks_have_started() const { return started_; }

 private:
  NodeCounter answered_;
  std::function<void(const std::string&)> say_;
  std::optional<std::string> node_without_contexts_;
  bool has_retried_ = false;
  bool started_ = false;
};

}  // namespace berth::launch
