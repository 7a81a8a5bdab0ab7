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
#include "queue/engines/embedded/queue_config.hpp"

namespace berth::embedded {

// The queue's nodes: their ledgers and adapters, in the terms that the policy takes.
class NodePool {
 public:
  // `cluster` is the setup's. Its nodes are not probed until `refresh`.
  NodePool(std::filesystem::path home, const Setup& setup, Cluster cluster);

  // Each node's load is what others than the queue's running jobs hold.
  const Cluster& cluster() const { return cluster_; }
  const NodeNames& names() const { return names_; }
  // Looks at every node again, and gives those that have changed.
  std::vector<NodeIndex> refresh(const std::function<bool(const std::string&)>& is_own_job);
  // Whether something other than the queue's jobs is keeping cores or contexts from use. No event announces
  // the end of that.
  bool held_from_outside() const { return held_from_outside_; }

  // All of the hosts or nothing.
  struct Allocation {
    std::vector<HostShare> hosts;
    // To be kept open while the job runs; see PinnedCores. Empty if the job is not pinned.
    Fd pinned_cores;
  };
  std::optional<Allocation> reserve(const std::string& job, std::span<const Allotment> allotments,
                                    bool shares_contexts) const;
  void release(const std::string& job, const std::vector<HostShare>& hosts,
               const ReleaseOptions& parting = {}) const;
  // Releases the grants that have lapsed and those of jobs that the predicate picks, and sweeps orphans.
  void tidy(const std::function<bool(const std::string&)>& stale) const;

  // Good until the next call.
  const Agent& agent(const std::string& node) const;

 private:
  const Agent& agent(NodeIndex node) const { return agent(cluster_[node].name); }
  std::filesystem::path sysfs_of(NodeIndex node) const;
  Machine probe(NodeIndex node) const;
  std::variant<Grant, Refusal> reserve_on_node(const std::string& job, const Allotment& share,
                                               const Claim& claim, Fd& pinned_cores) const;

  std::filesystem::path home_;
  std::filesystem::path sysfs_;
  // Empty for virtual nodes.
  Machine real_cores_;
  Cluster cluster_;
  NodeNames names_;
  bool held_from_outside_ = false;
  mutable std::map<std::string, Agent> recent_agents_;
};

}  // namespace berth::embedded
