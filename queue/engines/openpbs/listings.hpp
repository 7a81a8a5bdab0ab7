#pragma once

#include <optional>
#include <vector>

#include "managers/pbs/status.hpp"
#include "queue/engine.hpp"

// What OpenPBS's server says, in berth's terms.
namespace berth::openpbs {

// Returns nothing for the record of a whole array.
std::optional<Job> read_job(const pbs::Status& status);

// A host's vnodes make one node. The nodes have no jobs yet.
std::vector<NodeStatus> read_nodes(const std::vector<pbs::Status>& vnodes);
// The same hosts, idle.
Cluster read_cluster(const std::vector<pbs::Status>& vnodes);

QueueStatus read_queue(const pbs::Status& status);

}  // namespace berth::openpbs
