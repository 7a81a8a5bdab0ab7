#pragma once

#include <optional>
#include <string>
#include <vector>

#include "managers/slurm/client.hpp"
#include "queue/engine.hpp"

// What squeue and sinfo say, in berth's terms.
namespace berth::slurm {

struct ListedJob {
  Job job;
  // Slurm's own guess, for a job that waits.
  std::optional<Time> expected_start;
};
// Arrays come as their members.
std::vector<ListedJob> list_jobs(const Client& slurm, std::optional<JobNumber> number);

struct Partition {
  QueueStatus status;
  bool is_default = false;
  // In Slurm's order, with the CPUs in use as their load.
  Cluster nodes;
};
struct Partitions {
  std::vector<Partition> all;
  // Each once, without its jobs.
  std::vector<NodeStatus> nodes;

  // An empty name is the default's.
  const Partition& named(const std::string& name) const;
};
Partitions list_partitions(const Client& slurm);

}  // namespace berth::slurm
