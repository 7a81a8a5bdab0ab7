#include "launch/context_handshake.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <utility>

namespace berth::launch {

std::optional<StartDecision> ContextHandshake::answer(const std::string& node, const Ready& ready) {
  if (!ready.has_contexts) node_without_contexts_ = node;
  if (!answered_.count_answer()) return std::nullopt;

  const auto lacking = std::exchange(node_without_contexts_, std::nullopt);
  started_ = !lacking;
  if (lacking && !std::exchange(has_retried_, true))
    say_(fmt::format("waiting for another mpirun of this job to free contexts on {}.", *lacking));
  // The pause differs between mpiruns, so that one of two that collide wins next time.
  constexpr int shortest_pause_ms = 50;
  constexpr int pause_spread_ms = 97;
  return StartDecision{started_, shortest_pause_ms + ::getpid() % pause_spread_ms};
}

}  // namespace berth::launch
