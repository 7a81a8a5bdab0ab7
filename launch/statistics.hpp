#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "launch/protocol/messages.hpp"

namespace berth::launch {

enum class Statistic { mpi, ipath, p2p, counters, devstats };

// The value of -M, which may be empty.
std::set<Statistic> parse_statistics(std::string_view list);

// The adapter's counters belong to the node, and are repeated for each of its ranks.
struct RankStatistics {
  std::string node;
  Counters runtime;
  AdapterCounters adapter;
};

// Gives lines of the form "MPIRUN: label (min=V @ rank, max=V @ rank, med=V)".
std::string statistics_text(const std::set<Statistic>& wanted, const std::vector<RankStatistics>& ranks);

}  // namespace berth::launch
