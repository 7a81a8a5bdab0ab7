#pragma once

#include <string>
#include <vector>

#include "runtime/bootstrap/pmi_client.hpp"
#include "runtime/transport/packet.hpp"

namespace berth::runtime {

// Which processes can share memory. A machine is usually a node, but the virtual nodes of a test cluster can
// be one machine.
struct Machines {
  // For each process, the lowest rank on its machine.
  std::vector<ProcessId> leader_of;
  // The processes on this machine, in ascending order.
  std::vector<ProcessId> here;

  bool is_one() const { return here.size() == leader_of.size(); }
};

// This is collective.
Machines find_machines(const PmiClient& pmi);

// Returns BERTH_NODE if that is set, and otherwise the host's name.
std::string node_name();

}  // namespace berth::runtime
