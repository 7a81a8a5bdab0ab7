#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "launch/protocol/messages.hpp"
#include "launch/time_tables.hpp"

namespace berth::launch {

enum class Statistic { mpi, ipath, p2p, memory, time, counters, devstats };

// The value of -M, which may be empty.
std::set<Statistic> parse_statistics(std::string_view list);

// What berth's MPI library has counted in one rank.
struct RuntimeStatistics {
  Counters counters;
  TimesByFunction times;
  // What it has sent through to other machines. Both are empty in a job on one machine.
  std::string provider;
  std::string device;
};

// Reads the words that a rank writes to its record in MPI_Finalize: NAME=NUMBER, provider=NAME,
// device=NAME, and time:FUNCTION=CALLS,NANOSECONDS. The program can overwrite the record, so any other word
// is skipped.
RuntimeStatistics parse_runtime_statistics(std::string_view text);

// What is known of one rank at the end. The adapter's figures are those of its whole node.
struct RankStatistics {
  std::string node;
  RuntimeStatistics runtime;
  AdapterCounters adapter;
  // A rank that mpirun had to kill has none.
  std::optional<Bytes> peak_memory;
};

// Gives lines that begin with "MPIRUN: ". Most go on as "label (min=V @ rank, max=V @ rank, med=V)".
std::string statistics_text(const std::set<Statistic>& wanted, const std::vector<RankStatistics>& ranks);

}  // namespace berth::launch
