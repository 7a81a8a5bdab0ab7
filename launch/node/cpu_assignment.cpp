#include "launch/node/cpu_assignment.hpp"

#include <algorithm>
#include <functional>
#include <utility>

namespace berth::launch {
namespace {

using CpuSets = std::vector<std::set<int>>;

bool overlap(const std::set<int>& few, const std::set<int>& many) {
  return std::ranges::any_of(few, [&](int cpu) { return many.contains(cpu); });
}

void add_cpus(std::set<int>& to, const std::set<int>& more) { to.insert(more.begin(), more.end()); }

// The cores of a node, each with the number of threads that are to run on it.
class CoreLoads {
 public:
  CoreLoads(const CpuSets& cores, const std::set<int>& taken) {
    for (const std::set<int>& cpus : cores) cores_.push_back({cpus, overlap(cpus, taken) ? 1 : 0});
  }

  std::size_t count_in(const std::set<int>& cpus) const {
    return static_cast<std::size_t>(
        std::ranges::count_if(cores_, [&](const Core& core) { return overlap(core.cpus, cpus); }));
  }
  std::size_t free_in(const std::set<int>& cpus) const {
    return static_cast<std::size_t>(std::ranges::count_if(
        cores_, [&](const Core& core) { return core.load == 0 && overlap(core.cpus, cpus); }));
  }

  // Takes the core with the least load in `object`. If `may_leave`, a core elsewhere with less load is
  // better.
  const std::set<int>& take(const std::set<int>& object, bool may_leave) {
    Core& best = *std::ranges::min_element(cores_, {}, [&](const Core& core) {
      const int is_outside = overlap(core.cpus, object) ? 0 : 1;
      return may_leave ? std::pair(core.load, is_outside) : std::pair(is_outside, core.load);
    });
    ++best.load;
    return best.cpus;
  }

 private:
  struct Core {
    std::set<int> cpus;
    int load;
  };
  std::vector<Core> cores_;
};

std::size_t object_of_rank(std::size_t rank, std::size_t ranks, std::size_t objects, const Mapping& mapping) {
  if (mapping.level) return rank / mapping.ranks_per_object.value_or(1) % objects;
  // Without -map-by, ranks that must share an object are neighbours.
  return ranks <= objects ? rank : rank * objects / ranks;
}

}  // namespace

std::vector<RankCpus> assign_blocks(const std::set<int>& cpus, const std::set<int>& taken, std::size_t ranks,
                                    std::size_t threads_per_rank) {
  // A site may count each hardware thread as a slot.
  for (const CpuLevel level : {CpuLevel::core, CpuLevel::hwthread}) {
    if (cpus.size() - taken.size() < ranks * threads_per_rank) break;
    CpuSets cores = group_cpus(cpus, level);
    std::erase_if(cores, [&](const std::set<int>& core) { return overlap(core, taken); });
    if (cores.size() < ranks * threads_per_rank) continue;
    std::vector<RankCpus> blocks(ranks);
    for (std::size_t index = 0; index < cores.size(); ++index) {
      RankCpus& block = blocks[index * ranks / cores.size()];
      add_cpus(block.allowed, cores[index]);
      if (++block.cores <= threads_per_rank) add_cpus(block.reserved, cores[index]);
    }
    return blocks;
  }
  return {};
}

std::vector<RankCpus> assign_by_mapping(const std::set<int>& cpus, const std::set<int>& taken,
                                        std::size_t ranks, const Mapping& mapping, CpuLevel level) {
  const CpuLevel mapped_level = mapping.level.value_or(level);
  const bool counts_hwthreads =
      mapping.counts_hwthreads || std::min(level, mapped_level) == CpuLevel::hwthread;
  CoreLoads cores(group_cpus(cpus, counts_hwthreads ? CpuLevel::hwthread : CpuLevel::core), taken);
  const std::size_t cores_per_rank = mapping.cores_per_rank.value_or(1);
  // One core is too small an object for a rank of several, so such ranks take the node's cores in order.
  CpuSets objects =
      cores_per_rank > 1 && mapped_level <= CpuLevel::core ? CpuSets{cpus} : group_cpus(cpus, mapped_level);
  if (ranks < objects.size() && !taken.empty()) {
    std::ranges::stable_sort(objects, std::greater{},
                             [&](const std::set<int>& object) { return cores.free_in(object); });
  }
  const bool all_fit = ranks * cores_per_rank <= cores.free_in(cpus);
  const CpuSets bound_objects = group_cpus(cpus, level);
  std::vector<RankCpus> assigned(ranks);
  for (std::size_t rank = 0; rank < ranks; ++rank) {
    RankCpus& own = assigned[rank];
    const std::set<int>& object = objects[object_of_rank(rank, ranks, objects.size(), mapping)];
    for (std::size_t core = 0; core < cores_per_rank; ++core)
      add_cpus(own.reserved, cores.take(object, all_fit));
    for (const std::set<int>& candidate : bound_objects) {
      if (overlap(own.reserved, candidate)) add_cpus(own.allowed, candidate);
    }
    own.cores = cores.count_in(own.allowed);
  }
  return assigned;
}

std::vector<std::string> localities_of(const std::vector<RankCpus>& ranks, const std::set<int>& cpus) {
  std::vector<std::string> localities(ranks.size());
  for (const CpuLevel level : {CpuLevel::socket, CpuLevel::numa, CpuLevel::l3cache}) {
    const CpuSets objects = group_cpus(cpus, level);
    for (std::size_t rank = 0; rank < ranks.size(); ++rank) {
      const auto own = std::ranges::find_if(
          objects, [&](const auto& object) { return overlap(ranks[rank].reserved, object); });
      localities[rank] += (level == CpuLevel::socket ? "" : ".") + std::to_string(own - objects.begin());
    }
  }
  return localities;
}

}  // namespace berth::launch
