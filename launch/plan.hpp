#pragma once

#include <string>
#include <vector>

#include "launch/mpirun_options.hpp"
#include "launch/protocol/messages.hpp"

namespace berth::launch {

// Where mpirun finds itself.
struct Surroundings {
  // The job's nodes. Empty outside a job.
  std::vector<Host> allocation;
  // They are all this machine.
  bool virtual_nodes = false;
  // Even so, the ranks of different nodes are to talk through the network.
  bool keep_nodes_apart = false;
  std::string this_node;
};
Surroundings read_surroundings();

struct NodePlan {
  std::string name;
  bool remote = false;
  std::vector<Task> tasks;
  MachineShare share;
};

// Which rank runs where. Rank 0 is on the first node.
struct Plan {
  std::vector<NodePlan> nodes;
  // For each rank.
  std::vector<std::size_t> node_of;
  // PMI_process_mapping, or empty if a PMI line would not hold it.
  std::string mapping;

  const std::string& node_name(int rank) const {
    return nodes[node_of.at(static_cast<std::size_t>(rank))].name;
  }
};

Plan make_plan(const Settings& settings, const Surroundings& surroundings);

// "rank 3", "ranks 0-2, 5". They must be in order.
std::string ranks_text(const std::vector<int>& ranks);

}  // namespace berth::launch
