#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "maui_policy/node_sets.hpp"
#include "resources/consumables.hpp"

namespace berth {

// JOBNODEMATCHPOLICY, which says what nodes=N:ppn=M means. With neither flag, chunks are packed.
struct MatchPolicy {
  bool exact_node = false;
  bool exact_proc = false;

  // NOLINTNEXTLINE(readability-implicit-bool-conversion): it is in the code that the compiler writes.
  friend auto operator<=>(const MatchPolicy&, const MatchPolicy&) = default;
};

// NODEALLOCATIONPOLICY, which chooses among the nodes that serve a request equally well.
enum class AllocationPolicy { first_available, last_available, min_resource, cpu_load, priority, fastest };

// NODEACCESSPOLICY, which says who may share a node. The values grow stricter, and if the site, a node and a
// job differ, the strictest applies.
enum class Access { shared, single_user, single_job };

// What a placement depends on, besides the request and the nodes.
struct PlacementPolicy {
  MatchPolicy match;
  AllocationPolicy allocation = AllocationPolicy::last_available;
  Access access = Access::shared;
  // LSB_DEFAULT_PJLTYPE: what mpi=auto chooses among.
  std::vector<std::string> mpi_types;
  // NODECFG[GLOBAL] GRES: the resources that belong to the whole cluster, such as licences.
  Consumables global_resources;
  NodeSetPolicy node_sets;

  bool operator==(const PlacementPolicy&) const = default;
};

// Reads pack, exactnode, exactproc or exactnode+exactproc, in any letter case. It throws on anything else.
MatchPolicy parse_match_policy(std::string_view text);
// The policy as commands take it, such as "exactnode".
std::string to_string(MatchPolicy policy);
// The policy as messages name it: "EXACTNODE" in capitals, but "pack".
std::string title(MatchPolicy policy);

std::optional<AllocationPolicy> parse_allocation_policy(std::string_view text);
std::string_view to_string(AllocationPolicy policy);

std::optional<Access> parse_access(std::string_view text);
std::string_view to_string(Access access);

}  // namespace berth
