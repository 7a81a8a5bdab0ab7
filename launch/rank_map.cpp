#include "launch/rank_map.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "managers/slurm/client.hpp"
#include "nodeagent/affinity.hpp"
#include "nodeagent/agent.hpp"

namespace berth::launch {
namespace {

Slots objects_here(CpuLevel level, const Binding& binding) {
  return {std::ssize(group_cpus(binding.cpus.empty() ? current_cpus() : binding.cpus, level))};
}

// How many ranks a host takes before the next host has its turn. For ppr, the other hosts are taken to have
// as many objects as this one.
void set_ranks_per_host(std::vector<Host>& hosts, const MpirunOptions& options) {
  const Mapping& mapping = options.binding.mapping;
  std::optional<Slots> fixed = options.per_node;
  if (!fixed && mapping.ranks_per_object) {
    fixed = Slots{static_cast<std::int64_t>(*mapping.ranks_per_object) *
                  (mapping.level ? objects_here(*mapping.level, options.binding).count : 1)};
  }
  const auto cores_per_rank = static_cast<std::int64_t>(mapping.cores_per_rank.value_or(1));
  for (Host& host : hosts)
    host.slots = fixed.value_or(std::max(Slots{host.slots.count / cores_per_rank}, Slots{1}));
}

// Checks that the hosts belong to the job, and gives each the name that the job knows it by.
std::vector<Host> checked_hosts(std::vector<Host> hosts, const JobHosts& job_hosts) {
  if (hosts.empty()) hosts = job_hosts.allocation;
  if (hosts.empty()) hosts = {{job_hosts.this_node, Slots{1}}};
  std::unordered_map<std::string, std::string> allocated;
  for (const Host& host : job_hosts.allocation) {
    allocated[lower_case(host.name)] = host.name;
    if (!job_hosts.virtual_nodes && is_this_machine(host.name))
      allocated.emplace(lower_case(job_hosts.this_node), host.name);
  }
  for (Host& host : hosts) {
    if (!allocated.contains(lower_case(host.name)) && is_this_machine(host.name))
      host.name = job_hosts.this_node;
    if (allocated.empty()) continue;
    const auto known = allocated.find(lower_case(host.name));
    if (known == allocated.end())
      throw Error(fmt::format("{} is not one of this job's nodes.", host.name), "They are in $PBS_NODEFILE.");
    host.name = known->second;
  }
  return merge_repeats(hosts);
}

RoundRobinHosts host_order(const AppContext& app, const MpirunOptions& options, const JobHosts& job_hosts) {
  std::vector<Host> hosts = checked_hosts(app.hosts, job_hosts);
  set_ranks_per_host(hosts, options);
  return RoundRobinHosts(std::move(hosts), options.binding.mapping.by_node);
}

// A host has the slots that the job or the command line gives it. Without either, this machine has its cores.
void refuse_oversubscription(const RankMap& rank_map, const MpirunOptions& options,
                             const JobHosts& job_hosts) {
  const Mapping& mapping = options.binding.mapping;
  std::vector<Host> hosts = job_hosts.allocation;
  for (const AppContext& app : options.app_contexts) {
    if (job_hosts.allocation.empty() && !app.hosts.empty())
      std::ranges::copy(checked_hosts(app.hosts, job_hosts), std::back_inserter(hosts));
  }
  if (options.app_contexts.front().hosts.empty() && job_hosts.allocation.empty()) {
    const CpuLevel level = mapping.counts_hwthreads ? CpuLevel::hwthread : CpuLevel::core;
    hosts.push_back({job_hosts.this_node, objects_here(level, options.binding)});
  }
  std::unordered_map<std::string, Slots> slots_of;
  for (const Host& host : hosts) slots_of[lower_case(host.name)] += host.slots;
  for (const NodeRanks& node : rank_map.nodes) {
    const auto needed = static_cast<std::int64_t>(node.tasks.size() * mapping.cores_per_rank.value_or(1));
    const Slots slots = slots_of[lower_case(node.name)];
    if (needed <= slots.count) continue;
    throw Error(
        fmt::format("the ranks on {} need {}, and it has {}.", node.name, counted(needed, "slot"), slots),
        "Ask for fewer ranks, or leave out -nooversubscribe.");
  }
}

// The value of PMI_process_mapping: blocks of machines that each have so many consecutive ranks.
std::string process_mapping(const std::vector<std::size_t>& machine_of) {
  struct Block {
    std::size_t first;
    std::size_t machines;
    std::ptrdiff_t each;
  };
  std::vector<Block> blocks;
  for (auto run = machine_of.begin(); run != machine_of.end();) {
    const auto end =
        std::find_if(run, machine_of.end(), [&](std::size_t machine) { return machine != *run; });
    if (!blocks.empty() && blocks.back().each == end - run &&
        blocks.back().first + blocks.back().machines == *run) {
      ++blocks.back().machines;
    } else {
      blocks.push_back({*run, 1, end - run});
    }
    run = end;
  }
  std::string text = "(vector";
  for (const Block& block : blocks)
    text += fmt::format(",({},{},{})", block.first, block.machines, block.each);
  return text + ")";
}

void number_local_ranks(RankMap& rank_map, const JobHosts& job_hosts) {
  std::size_t local_ranks = 0;
  for (NodeRanks& node : rank_map.nodes) {
    node.on_machine = {node.remote ? 0 : local_ranks, node.tasks.size()};
    if (!node.remote) local_ranks += node.tasks.size();
  }
  for (NodeRanks& node : rank_map.nodes) {
    if (!node.remote) node.on_machine.total = local_ranks;
    refuse_overfull_machine(Slots{static_cast<std::int64_t>(node.on_machine.total)});
  }
  const bool one_machine = job_hosts.virtual_nodes && !job_hosts.keep_nodes_apart;
  rank_map.mapping =
      process_mapping(one_machine ? std::vector<std::size_t>(rank_map.node_of.size()) : rank_map.node_of);
}

}  // namespace

JobHosts read_job_hosts() {
  JobHosts job_hosts{.keep_nodes_apart = variable("BERTH_TRANSPORT").has_value(), .this_node = this_node()};
  auto file = variable("PBS_NODEFILE");
  if (!file) file = variable("LSB_DJOB_HOSTFILE");
  if (!file) {
    for (const auto& [node, tasks] : slurm::own_allocation()) job_hosts.allocation.push_back({node, tasks});
    return job_hosts;
  }
  // A manager may write the file only on the job's first node. An mpirun that a rank has started on another
  // node, as MPI_Comm_spawn does, then keeps to that node.
  if (variable("MPI_LOCALRANKID") && !std::filesystem::exists(*file)) {
    job_hosts.allocation = {{job_hosts.this_node, Slots{1}}};
    return job_hosts;
  }
  job_hosts.allocation = parse_host_file(read_file(*file), *file);
  job_hosts.virtual_nodes = on_virtual_nodes();
  return job_hosts;
}

RankMap map_ranks(const MpirunOptions& options, const JobHosts& job_hosts) {
  RankMap rank_map;
  std::unordered_map<std::string, std::size_t> position_of;
  RoundRobinHosts common = host_order(options.app_contexts.front(), options, job_hosts);
  if (options.slots_of_parents && options.app_contexts.front().hosts.empty())
    common.take(options.slots_of_parents);
  for (std::size_t index = 0; index < options.app_contexts.size(); ++index) {
    const AppContext& app = options.app_contexts[index];
    std::optional<RoundRobinHosts> own;
    if (index > 0 && !app.hosts.empty()) own = host_order(app, options, job_hosts);
    for (const Host& run : (own ? *own : common).take(app.ranks)) {
      const auto [position, is_new] = position_of.emplace(lower_case(run.name), rank_map.nodes.size());
      if (is_new) {
        rank_map.nodes.push_back({run.name, !job_hosts.virtual_nodes && run.name != job_hosts.this_node &&
                                                !is_this_machine(run.name)});
      }
      for (Slots slot; slot < run.slots; slot += Slots{1}) {
        rank_map.nodes[position->second].tasks.push_back({static_cast<int>(rank_map.node_of.size()), index});
        rank_map.node_of.push_back(position->second);
      }
    }
  }
  if (!options.binding.mapping.allows_oversubscription) refuse_oversubscription(rank_map, options, job_hosts);
  number_local_ranks(rank_map, job_hosts);
  return rank_map;
}

const std::string& RankMap::node_name(int rank) const {
  return nodes[node_of.at(static_cast<std::size_t>(rank))].name;
}

std::string RankMap::rank_on_node(int rank) const {
  return fmt::format("rank {} on {}", rank, node_name(rank));
}

std::string ranks_text(const std::vector<int>& ranks) {
  return fmt::format("rank{} {}", ranks.size() == 1 ? "" : "s", number_ranges(ranks, ", "));
}

}  // namespace berth::launch
