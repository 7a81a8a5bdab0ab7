#pragma once

#include <optional>
#include <string>

#include "base/time.hpp"

namespace berth::launch {

// Connects to mpirun at HOST:PORT, sends this node's secret, and runs a node launcher on that connection. If
// a second secret follows the first, rank 0's input comes over a connection of its own. When the launcher or
// the connection ends, this kills every process that is left. `subtree` is empty, or the encoded SshTree of
// the nodes that this one is to start (launch/ssh_tree.hpp).
void connect_back(const std::string& address, const std::string& secrets, const std::string& subtree,
                  std::optional<Seconds> timeout);

}  // namespace berth::launch
