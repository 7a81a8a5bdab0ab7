#include "queue/server/node_pool.hpp"

#include <algorithm>
#include <numeric>

#include "base/error.hpp"
#include "nodeagent/pinned_cores.hpp"
#include "nodeagent/probe.hpp"
#include "nodeagent/topology.hpp"

namespace berth::embedded {
namespace fs = std::filesystem;
namespace {

// Marks the GPUs that are in use, and leaves the job only the cores that no other job is pinned to. If those
// are too few, the job is not pinned at all, so that the kernel can move it to whichever cores fall idle.
Machine beside_other_queues(Machine machine, const PinnedCores& pins, const Claim& claim) {
  pins.mark_used(machine.gpus);
  if (machine.threads.empty() || claim.exclusive) return machine;
  std::vector<CoreId> cores = pins.unpinned(machine.cores);
  if (Slots{std::ssize(cores)} < claim.ranks) {
    machine.threads.clear();
  } else {
    machine.other_cores += Slots{std::ssize(machine.cores) - std::ssize(cores)};
    machine.cores = std::move(cores);
  }
  return machine;
}

}  // namespace

NodePool::NodePool(Home home, const QueueConfig& config, Cluster cluster)
    : home_(std::move(home)),
      sysfs_(config.sysfs),
      real_cores_(config.sources.nodes.path.empty() ? probe_cores() : Machine{}),
      cluster_(std::move(cluster)),
      names_(cluster_) {}

std::vector<NodeIndex> NodePool::refresh(const std::function<bool(const std::string&)>& is_own_job) {
  std::vector<NodeIndex> changed;
  std::map<fs::path, std::vector<Unit>> probed;
  held_from_outside_ = false;
  for (NodeIndex index = 0; index < cluster_.size(); ++index) {
    const auto [units, is_new] = probed.try_emplace(sysfs_of(index));
    if (is_new) units->second = probe_units(units->first);
    agent(index).reap();
    const NodeUsage node_usage = agent(index).node_usage(units->second);
    const ContextSupply supply = context_supply(units->second, node_usage);

    Load load{.contexts = total(node_usage.held_outside)};
    for (const std::string& job :
         node_usage.cores.empty() ? std::vector<std::string>{} : agent(index).jobs()) {
      const auto grant = is_own_job(job) ? std::nullopt : agent(index).grant_of(job);
      if (!grant) continue;
      load.slots += Slots{std::ssize(grant->cores)};
      load.contexts += total(grant->contexts);
      load.exclusive = load.exclusive || grant->claim.exclusive;
    }
    std::optional<Fabric> fabric;
    if (supply.family != nullptr)
      fabric = {Slots{supply.family->ranks_per_context}, supply.installed, supply.usable};
    held_from_outside_ = held_from_outside_ || load != Load{} || supply.usable < supply.installed;

    Node& node = cluster_[index];
    if (node.load != load || node.fabric != fabric) changed.push_back(index);
    node.load = load;
    node.fabric = fabric;
  }
  return changed;
}

// On this machine's own hardware, the job gets cores and GPUs that no other queue's job has, if it can.
std::variant<Grant, Refusal> NodePool::reserve_on_node(const std::string& job, const HostAllocation& host,
                                                       const Claim& claim,
                                                       const std::set<std::string>& suspended_jobs,
                                                       Fd& pinned_cores) const {
  const ReserveOptions options{
      .allotted = host.contexts, .suspended_jobs = suspended_jobs, .only_names_tempdir = home_.is_shared};
  Machine machine = probe(host.node);
  // The shared queue does not give way to private ones, since any user can announce any cores as taken.
  if (real_cores_.cores.empty() || home_.is_shared)
    return agent(host.node).reserve(job, claim, machine, options);
  // Another try is needed only if two queues choose the same core or GPU at the same moment.
  constexpr int most_tries = 4;
  for (int tries = 1;; ++tries) {
    // The last try does without pinning, and keeps whatever it gets.
    const bool is_last = tries == most_tries;
    if (is_last) machine.threads.clear();
    PinnedCores pins;
    const Machine part = beside_other_queues(machine, pins, claim);
    auto answer = agent(host.node).reserve(job, claim, part, options);
    const auto* const granted = std::get_if<Grant>(&answer);
    if (granted == nullptr) {
      if (part.threads.empty()) return answer;
      machine.threads.clear();
      continue;
    }
    const bool has_own_cores = part.threads.empty() || pins.pin(granted->cores) || claim.exclusive;
    const bool has_own_gpus = pins.take(granted->gpus.value_or(std::vector<Gpu>{}));
    if ((has_own_cores && has_own_gpus) || is_last) {
      pinned_cores = pins.release();
      return answer;
    }
    agent(host.node).release(job, {.processes_are_gone = true, .others_since = FileTime::min});
  }
}

std::optional<NodePool::GrantedHosts> NodePool::reserve(const std::string& job,
                                                        std::span<const HostAllocation> host_allocations,
                                                        bool shares_contexts,
                                                        const std::set<std::string>& suspended_jobs) const {
  std::vector<ExecHost> hosts;
  std::vector<Grant> grants;
  Fd pinned_cores;
  try {
    for (const HostAllocation& host : host_allocations) {
      const Claim claim{host.slots, host.access == Access::single_job, host_allocations.size() > 1,
                        shares_contexts, host.consumables[resource::gpus]};
      const auto answer = reserve_on_node(job, host, claim, suspended_jobs, pinned_cores);
      const auto* const grant = std::get_if<Grant>(&answer);
      if (grant == nullptr) break;
      grants.push_back(*grant);
      hosts.push_back(
          {cluster_[host.node].name, host.slots, total(grant->contexts), grant->cores, host.consumables});
      for (const Gpu& gpu : grant->gpus.value_or(std::vector<Gpu>{})) hosts.back().gpus.push_back(gpu.number);
      hosts.back().cores.resize(static_cast<std::size_t>(host.slots.count));
    }
  } catch (const std::exception&) {
    release(job, hosts);
    throw;
  }
  if (hosts.size() == host_allocations.size())
    return GrantedHosts{std::move(hosts), std::move(grants), std::move(pinned_cores)};
  release(job, hosts);
  return std::nullopt;
}

// One node's fault must not keep the job on the others, or stop the queue.
void NodePool::release(const std::string& job, const std::vector<ExecHost>& hosts,
                       ReleaseOptions options) const {
  options.leaves_files = home_.is_shared;
  for (const ExecHost& host : hosts)
    reporting_faults("job " + job, [&] { agent(host.name).release(job, options); });
}

void NodePool::release_stale(const std::function<bool(const std::string&)>& stale) const {
  for (NodeIndex node = 0; node < cluster_.size(); ++node) {
    if (!agent(node).has_ledger()) continue;
    for (const std::string& job : agent(node).jobs()) {
      if (stale(job)) release(job, {{cluster_[node].name}});
    }
    if (!home_.is_shared) agent(node).sweep(scratch_roots());
  }
}

const Agent& NodePool::agent(const std::string& node) const {
  // Each Agent holds three files open, so only a limited number are kept.
  constexpr std::size_t most_kept = 128;
  if (recent_agents_.size() >= most_kept && !recent_agents_.contains(node))
    recent_agents_.erase(recent_agents_.begin());
  return recent_agents_.try_emplace(node, home_.root, node).first->second;
}

// A virtual node may have adapters of its own.
fs::path NodePool::sysfs_of(NodeIndex node) const {
  const fs::path own = sysfs_ / "nodes" / cluster_[node].name;
  return fs::is_directory(own) ? own : sysfs_;
}

Machine NodePool::probe(NodeIndex node) const {
  Machine machine = real_cores_;
  machine.units = probe_units(sysfs_of(node));
  machine.cores.resize(static_cast<std::size_t>(cluster_[node].cores.count));
  if (real_cores_.cores.empty()) std::iota(machine.cores.begin(), machine.cores.end(), 0);
  machine.gpus = real_cores_.cores.empty()
                     ? declared_gpus(static_cast<int>(cluster_[node].consumables[resource::gpus]))
                     : probe_gpus();
  return machine;
}

}  // namespace berth::embedded
