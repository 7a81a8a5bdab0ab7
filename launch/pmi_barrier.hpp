#pragma once

#include <optional>
#include <utility>

#include "launch/node_counter.hpp"
#include "launch/protocol/messages.hpp"

namespace berth::launch {

// mpirun's part of a PMI barrier, which is also how ranks learn each other's addresses.
//
//  1. A rank sends `put` for each of its keys, and then `barrier_in` (runtime/bootstrap/pmi_client.cpp).
//  2. Its node's PmiServer stores the keys. When all of the node's ranks have entered, the node launcher
//     sends mpirun one Barrier with the new keys (node/node_launcher.cpp).
//  3. This class merges the keys. After the last node, mpirun sends all of them to every node.
//  4. Each node launcher stores them and replies `barrier_out` to its ranks.
//
// So a `get` after the barrier is answered on the rank's own node, and never reaches mpirun.
class PmiBarrier {
 public:
  explicit PmiBarrier(std::size_t nodes) : entered_(nodes) {}

  // After the last node's entry, returns the message that releases all nodes.
  std::optional<Barrier> enter(Barrier from_node) {
    published_.merge(from_node.published);
    if (!entered_.count_answer()) return std::nullopt;
    return Barrier{std::exchange(published_, {})};
  }

 private:
  NodeCounter entered_;
  KeyValues published_;
};

}  // namespace berth::launch
