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

// A node's own figures stand with each of its ranks.
struct RankFigures {
  std::string node;
  Figures runtime;
  Done adapter;
};

// Lines of "MPIRUN: label (min=V @ rank, max=V @ rank, med=V)".
std::string statistics_text(const std::set<Statistic>& wanted, const std::vector<RankFigures>& ranks);

}  // namespace berth::launch
