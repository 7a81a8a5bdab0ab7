#pragma once

#include <string>
#include <vector>

#include "launch/mpirun_options.hpp"
#include "launch/protocol/messages.hpp"

namespace berth::launch {

// The nodes that mpirun's surrounding job has been given.
struct JobHosts {
  // This is empty outside a job.
  std::vector<Host> allocation;
  // True in the embedded queue, where every node is this machine.
  bool virtual_nodes = false;
  // True if the ranks of different virtual nodes are to use the network nevertheless.
  bool keep_nodes_apart = false;
  std::string this_node;
};
JobHosts read_job_hosts();

struct NodeRanks {
  std::string name;
  bool remote = false;
  // The node's ranks, in ascending order.
  std::vector<RankSpec> tasks;
  LocalRankRange on_machine;
};

// Which rank runs where. Rank 0 is on the first node.
struct RankMap {
  std::vector<NodeRanks> nodes;
  // The index in `nodes` of each rank's node.
  std::vector<std::size_t> node_of;
  // The value of PMI_process_mapping.
  std::string mapping;

  const std::string& node_name(int rank) const;
  // Gives "rank 3 on n2", for messages.
  std::string rank_on_node(int rank) const;
};

RankMap map_ranks(const MpirunOptions& options, const JobHosts& job_hosts);

// Gives "rank 3", or "ranks 0-2, 5". The ranks must be sorted.
std::string ranks_text(const std::vector<int>& ranks);

}  // namespace berth::launch
