#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "nodeagent/topology.hpp"

namespace berth::launch {

// Where mpirun's ranks may run.
struct Binding {
  // Each rank is bound to one object of this level, such as a core. Without a level, ranks are not bound.
  std::optional<CpuLevel> level;
  // The CPUs of -cpu-list. If it is empty, the ranks may use all of the job's CPUs.
  std::set<int> cpus;
};

// The values of -bind-to and -cpu-list.
std::optional<CpuLevel> parse_binding_level(std::string_view text);
std::string_view binding_name(CpuLevel level);
std::set<int> parse_binding_cpus(const std::string& text);

// One machine may stand for several virtual nodes. This gives the local rank at which one node's ranks start,
// and how many ranks the whole machine has.
struct LocalRankRange {
  std::size_t first = 0;
  std::size_t total = 0;
};

}  // namespace berth::launch
