#include "queue/engines/slurm/geometry.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "maui_policy/explain.hpp"
#include "maui_policy/placement.hpp"
#include "queue/pbs_error.hpp"
#include "resources/context_rule.hpp"

namespace berth::slurm {
namespace {

// Slurm gives a job's hosts one size and one set of features.
Slots common_block(const Request& request, const Demand& demand, const Cluster& cluster) {
  const Slots block = demand.kinds.empty() ? demand.named.front().slots : demand.kinds.front().size;
  const auto is_alike = [&](const Share& share) {
    return share.slots == block && (demand.kinds.empty() || demand.kinds.front().suits(cluster[share.node]));
  };
  if (demand.kinds.size() > 1 || !std::ranges::all_of(demand.named, is_alike)) {
    throw Error(fmt::format("{} is not supported on Slurm, because its parts differ.", shape(request)),
                "Give every part the same properties, and named hosts the same ppn.");
  }
  return block;
}

bool differ_only_in_size(const Request& request) {
  const Part& first = request.parts.front();
  return std::ranges::all_of(
             request.parts,
             [&](const Part& part) { return part.host.empty() && part.properties == first.properties; }) &&
         std::ranges::any_of(request.parts,
                             [&](const Part& part) { return part.slots_each() != first.slots_each(); });
}

// A host for each block, and each of the largest size.
Request levelled(Request request) {
  Part all = std::ranges::max(request.parts, {}, &Part::slots_each);
  all.count = 0;
  for (const Part& part : request.parts) all.count += part.count;
  request.pmem = request.memory_per_slot(request.slots());
  request.mem.reset();
  request.parts = {all};
  request.match = {.exact_node = true};
  return request;
}

// Whether so many hosts can each give this much.
bool fits_evenly(const Demand& demand, const Cluster& cluster, const RoomOf& room_of, std::int64_t hosts,
                 Slots each, const std::vector<NodeIndex>& excluded) {
  const auto has_room = [&](NodeIndex node) {
    return !std::ranges::binary_search(excluded, node) &&
           (hosts == 1 ? room_of(node).slots : room_of(node).spanning) >= each;
  };
  std::int64_t found = 0;
  for (NodeIndex node = 0; node < cluster.size(); ++node) found += has_room(node) ? 1 : 0;
  return found >= hosts && std::ranges::all_of(demand.named, has_room, &Share::node);
}

// What the job would be granted on an idle node, at the least. So Slurm's count follows the ledger's.
Contexts gres_for(const Demand& demand, const Cluster& cluster, const Geometry& geometry) {
  const Slots ranks = geometry.tasks_per_host.value_or(geometry.block);
  std::optional<Contexts> least;
  for (NodeIndex index = 0; index < cluster.size(); ++index) {
    const Node& node = cluster[index];
    if (demand.kinds.empty() && std::ranges::count(geometry.required, index) == 0) continue;
    if (node.cores < ranks || std::ranges::binary_search(geometry.excluded, index)) continue;
    // Asking would rule out such a node.
    if (!node.fabric) return {};
    const Contexts all = node.fabric->installed;
    const Contexts due =
        contexts_due({ranks}, {demand.ranks_per_context(*node.fabric), all, all, node.cores, node.cores});
    if (due > Contexts{}) least = std::min(least.value_or(due), due);
  }
  return least.value_or(Contexts{});
}

}  // namespace

Geometry geometry_of(const Request& request, const Cluster& cluster, const SitePolicy& site) {
  if (differ_only_in_size(request)) return geometry_of(levelled(request), cluster, site);
  const Decision decision = decide(request, cluster, site);
  if (decision.outcome == Outcome::never)
    throw PbsError(PbsCode::impossible, decision.reason, decision.advice);
  const Demand demand = resolve(request, cluster, site);
  const bool fits_now = decision.outcome == Outcome::run;
  const RoomOf idle = room_when_idle(cluster, demand);
  const Placement placement =
      fits_now ? decision.placement : fit(demand, cluster, site.allocation, idle).placement.value();

  const std::int64_t hosts = std::ssize(placement);
  Geometry geometry{hosts, hosts, {}, demand.slots, common_block(request, demand, cluster)};
  geometry.example = placement.front().node;
  for (const Share& share : demand.named) geometry.required.push_back(share.node);
  for (NodeIndex node = 0; node < cluster.size(); ++node) {
    const bool agrees =
        demand.host_groups.empty() || demand.host_groups[node] == demand.host_groups[geometry.example];
    if (!demand.allows(node) || !agrees ||
        !(demand.kinds.empty() || demand.kinds.front().suits(cluster[node])))
      geometry.excluded.push_back(node);
  }

  const std::int64_t blocks = demand.slots / geometry.block;
  if (geometry.block == Slots{1} && !demand.match.exact_node && !demand.kinds.empty()) {
    // Single slots can be split in any way.
    if (!fits_now) geometry.most_hosts = std::min(blocks, std::ssize(cluster));
    if (geometry.most_hosts == 1) geometry.tasks_per_host = demand.slots;
  } else {
    // Slurm keeps blocks whole only if each host has as many. --cpus-per-task does not: 22.05 gives 5+2 for
    // four tasks of two. Some blocks may then be spare.
    const auto spread_over = [&](const RoomOf& room_of) {
      for (std::int64_t count = hosts;
           count <= std::min(blocks, std::ssize(cluster)) && !geometry.tasks_per_host; ++count) {
        const std::int64_t each = divide_rounding_up(blocks, count);
        if (divide_rounding_up(blocks, each) != count ||
            !fits_evenly(demand, cluster, room_of, count, geometry.block * each, geometry.excluded))
          continue;
        geometry.fewest_hosts = geometry.most_hosts = count;
        geometry.tasks_per_host = geometry.block * each;
      }
    };
    if (fits_now) spread_over(room_now(cluster, demand));
    spread_over(idle);
  }
  if (geometry.fewest_hosts > 1) geometry.contexts = gres_for(demand, cluster, geometry);
  return geometry;
}

std::vector<Slots> used_slots(std::vector<Slots> given, const Request& request) {
  if (differ_only_in_size(request)) {
    auto host = given.begin();
    for (const Part& part : request.parts) {
      for (std::int64_t count = 0; count < part.count && host != given.end(); ++count, ++host)
        *host = std::min(*host, part.slots_each());
    }
    return given;
  }
  const Slots block = request.procs ? Slots{1} : request.parts.front().slots_each();
  Slots spare = std::accumulate(given.begin(), given.end(), Slots{}) - request.slots();
  for (std::size_t host = given.size(); host-- > 0;) {
    const Slots cut = std::max(Slots{}, std::min(spare, given[host] - block));
    given[host] -= cut;
    spare -= cut;
  }
  return given;
}

}  // namespace berth::slurm
