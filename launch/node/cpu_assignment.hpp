#pragma once

#include <set>
#include <string>
#include <vector>

#include "launch/protocol/binding.hpp"

// Chooses the CPUs of each of a node's ranks, and changes nothing. `cpus` are those that the ranks may use,
// and `taken` are those of them that other mpiruns' ranks have reserved.
namespace berth::launch {

struct RankCpus {
  // The rank is bound to these.
  std::set<int> allowed;
  // The part of those on which the rank is sure to run a thread. Later mpiruns keep away from it.
  std::set<int> reserved;
  // How many cores `allowed` has, or how many hardware threads if those count as cores.
  std::size_t cores = 0;
};

// The default inside a job. It divides the free cores into one block for each rank, so that the ranks are
// spread over the caches and their threads have room. The result is empty if the threads would not fit, since
// the kernel shares out too few cores better than a binding does.
std::vector<RankCpus> assign_blocks(const std::set<int>& cpus, const std::set<int>& taken, std::size_t ranks,
                                    std::size_t threads_per_rank);

// Follows -map-by and -bind-to. Each rank is mapped to an object, takes its cores there, and is bound to the
// objects of `level` that hold them. Ranks share cores only if too few are free.
std::vector<RankCpus> assign_by_mapping(const std::set<int>& cpus, const std::set<int>& taken,
                                        std::size_t ranks, const Mapping& mapping, CpuLevel level);

// For each rank, the value of BERTH_LOCALITY: the numbers of its socket, NUMA node and L3 cache, as in
// "1.4.9". The MPI library shapes the trees of its collectives by it.
std::vector<std::string> localities_of(const std::vector<RankCpus>& ranks, const std::set<int>& cpus);

}  // namespace berth::launch
