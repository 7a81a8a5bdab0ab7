#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "launch/node_counter.hpp"
#include "launch/protocol/messages.hpp"

namespace berth::launch {

// mpirun's part of a PMI barrier, which is also how ranks learn each other's addresses.
//
//  1. A rank sends `put` for each of its keys, and then `barrier_in` (runtime/bootstrap/pmi_client.cpp).
//  2. Its node's PmiServer stores the keys. When all of the node's ranks have entered, the node launcher
//     sends mpirun one Barrier with the new keys (node/node_launcher.cpp).
//  3. This class keeps the keys. After the last node, mpirun releases all nodes, and sends them the keys if
//     those are few.
//  4. Each node launcher stores them and replies `barrier_out` to its ranks.
//  5. If a rank then gets a key that its node lacks, the node launcher asks mpirun. This is what Open MPI
//  calls
//     a direct modex. So a node of a large job learns only about the nodes that its ranks talk to.
class PmiBarrier {
 public:
  explicit PmiBarrier(std::size_t nodes) : entered_(nodes), requests_from_(nodes) {}

  // After the last node's entry, returns the message that releases all nodes.
  std::optional<Barrier> enter(Barrier from_node);
  // The answer also has the keys that the same node published with that one. A node that has asked often gets
  // all the keys of that barrier.
  KeyAnswer answer(std::size_t node, const KeyRequest& request);

 private:
  // The keys of one barrier, with a map for each node.
  using Round = std::vector<KeyValues>;
  struct Place {
    std::size_t round;
    std::size_t part;
  };

  NodeCounter entered_;
  Round current_;
  // The barriers whose keys were not sent to all nodes.
  std::vector<Round> withheld_;
  std::unordered_map<std::string, Place> places_;
  std::vector<std::size_t> requests_from_;
};

}  // namespace berth::launch
