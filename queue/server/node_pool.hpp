#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "nodeagent/agent.hpp"
#include "queue/engines/embedded/home.hpp"
#include "queue/engines/embedded/queue_config.hpp"

namespace berth::embedded {

// The queue's nodes. It reads their adapters and ledgers into a Cluster, and gets and releases jobs' grants.
class NodePool {
 public:
  // `cluster` must be that of `config`. Its nodes are not probed until refresh().
  NodePool(Home home, const QueueConfig& config, Cluster cluster);

  // Each node's load counts only what is held by others than the queue's running jobs.
  const Cluster& cluster() const { return cluster_; }
  const NodeNames& names() const { return names_; }
  // Probes every node again, and returns those that have changed.
  std::vector<NodeIndex> refresh(const std::function<bool(const std::string&)>& is_own_job);
  // Whether something other than the queue's jobs is keeping cores or contexts from use. No event announces
  // the end of that.
  bool held_from_outside() const { return held_from_outside_; }

  struct GrantedHosts {
    std::vector<ExecHost> hosts;
    std::vector<Grant> grants;
    // This must stay open while the job runs; see PinnedCores. It is empty on virtual nodes.
    Fd pinned_cores;
  };
  // Gets a grant on each of the job's hosts. If any host refuses, it releases the others and returns nothing.
  std::optional<GrantedHosts> reserve(const std::string& job,
                                      std::span<const HostAllocation> host_allocations, bool shares_contexts,
                                      const std::set<std::string>& suspended_jobs) const;
  void release(const std::string& job, const std::vector<ExecHost>& hosts, ReleaseOptions options = {}) const;
  // Releases the grants that have lapsed and those of jobs that the predicate picks, and sweeps orphans.
  void release_stale(const std::function<bool(const std::string&)>& stale) const;

  // The reference is valid only until the next call.
  const Agent& agent(const std::string& node) const;

 private:
  const Agent& agent(NodeIndex node) const { return agent(cluster_[node].name); }
  std::filesystem::path sysfs_of(NodeIndex node) const;
  Machine probe(NodeIndex node) const;
  std::variant<Grant, Refusal> reserve_on_node(const std::string& job, const HostAllocation& host,
                                               const Claim& claim,
                                               const std::set<std::string>& suspended_jobs,
                                               Fd& pinned_cores) const;

  Home home_;
  std::filesystem::path sysfs_;
  // This machine's cores. It is empty if the nodes are virtual.
  Machine real_cores_;
  Cluster cluster_;
  NodeNames names_;
  bool held_from_outside_ = false;
  mutable std::map<std::string, Agent> recent_agents_;
};

}  // namespace berth::embedded
