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
// An array is listed as its members.
std::vector<ListedJob> list_jobs(const Client& slurm, std::optional<JobNumber> number);

struct Partition {
  QueueStatus status;
  bool is_default = false;
  // In Slurm's order, with the CPUs in use as their load.
  Cluster nodes;
};
struct Partitions {
  std::vector<Partition> all;
  // Every node once, without its jobs.
  std::vector<NodeStatus> nodes;

  // An empty name stands for the default partition.
  const Partition& named(const std::string& name) const;
};
Partitions list_partitions(const Client& slurm);

}  // namespace berth::slurm
