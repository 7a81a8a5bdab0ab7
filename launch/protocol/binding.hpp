#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "nodeagent/topology.hpp"

namespace berth::launch {

// What -map-by says: the order in which the ranks take the hosts' slots, and each host's cores.
struct Mapping {
  // Consecutive ranks go to different hosts. Otherwise they fill each host's slots in turn.
  bool by_node = false;
  // On a host, the ranks go round the objects of this level, such as the sockets.
  std::optional<CpuLevel> level;
  // The N of ppr:N:OBJECT. Without a level, the object is the host.
  std::optional<std::size_t> ranks_per_object;
  // The N of PE=N.
  std::optional<std::size_t> cores_per_rank;
  // Each hardware thread counts as a core.
  bool counts_hwthreads = false;
  bool allows_oversubscription = true;

  bool operator==(const Mapping&) const = default;
};

// Where mpirun's ranks may run.
struct Binding {
  // Each rank is bound to one object of this level, such as a core.
  std::optional<CpuLevel> level;
  // True under -bind-to none. With neither this nor a level, the mapping decides, or else the default does.
  bool is_off = false;
  Mapping mapping;
  // The CPUs of -cpu-list. If it is empty, the ranks may use all of the job's CPUs.
  std::set<int> cpus;
  bool is_reported = false;

  // The level that -bind-to names, or else the one that -map-by implies.
  std::optional<CpuLevel> effective_level() const;
};

// These three read the values of -bind-to, -map-by and -cpu-list. A mapping keeps the modifiers of `earlier`.
void read_bind_to(std::string_view text, Binding& binding);
Mapping parse_mapping(std::string_view text, const Mapping& earlier = {});
std::set<int> parse_binding_cpus(const std::string& text);
// These two write them. The first is empty if -bind-to was not given.
std::string_view bind_to_text(const Binding& binding);
std::string mapping_text(const Mapping& mapping);

// One machine may stand for several virtual nodes. This gives the local rank at which one node's ranks start,
// and how many ranks the whole machine has.
struct LocalRankRange {
  std::size_t first = 0;
  std::size_t total = 0;
};

}  // namespace berth::launch
