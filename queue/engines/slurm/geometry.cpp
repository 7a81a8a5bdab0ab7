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
Slots common_chunk_size(const Request& request, const ResolvedRequest& resolved, const Cluster& cluster) {
  const Slots chunk_size =
      resolved.chunk_specs.empty() ? resolved.named.front().slots : resolved.chunk_specs.front().size;
  const auto is_alike = [&](const HostSlots& host) {
    return host.slots == chunk_size &&
           (resolved.chunk_specs.empty() || resolved.chunk_specs.front().suits(cluster[host.node]));
  };
  if (resolved.chunk_specs.size() > 1 || !resolved.is_uniform ||
      !std::ranges::all_of(resolved.named, is_alike)) {
    throw Error(fmt::format("{} is not supported on Slurm, because its parts differ.", short_form(request)),
                "Give every part the same properties and GPUs, and named hosts the same ppn.");
  }
  return chunk_size;
}

bool differ_only_in_size(const Request& request) {
  const RequestPart& first = request.parts.front();
  return !request.is_select && std::ranges::all_of(request.parts, [&](const RequestPart& part) {
    return part.host.empty() && part.properties == first.properties && part.resources == first.resources;
  }) && std::ranges::any_of(request.parts, [&](const RequestPart& part) {
    return part.slots_each() != first.slots_each();
  });
}

// Turns a request with chunks of several sizes into one that Slurm can take: a host for each chunk, all of
// the largest size.
Request with_equal_chunks(Request request) {
  RequestPart all = std::ranges::max(request.parts, {}, &RequestPart::slots_each);
  all.count = 0;
  for (const RequestPart& part : request.parts) all.count += part.count;
  request.pmem = request.memory_per_slot(request.slots());
  request.mem.reset();
  request.parts = {all};
  request.match = {.exact_node = true};
  return request;
}

// Whether there are `hosts` nodes that can each give `each` slots.
bool fits_evenly(const ResolvedRequest& resolved, const Cluster& cluster,
                 const AvailableSlotsOn& available_on, std::int64_t hosts, Slots each,
                 const std::vector<NodeIndex>& excluded) {
  const auto has_room = [&](NodeIndex node) {
    return !std::ranges::binary_search(excluded, node) &&
           (hosts == 1 ? available_on(node).slots : available_on(node).spanning) >= each;
  };
  std::int64_t found = 0;
  for (NodeIndex node = 0; node < cluster.size(); ++node) found += has_room(node) ? 1 : 0;
  return found >= hosts && std::ranges::all_of(resolved.named, has_room, &HostSlots::node);
}

// The fewest contexts that the job would be granted on any idle node that it may use. Asking for these keeps
// Slurm's count close to that of the node's ledger.
Contexts gres_for(const ResolvedRequest& resolved, const Cluster& cluster, const Geometry& geometry) {
  const Slots ranks = geometry.tasks_per_host.value_or(geometry.chunk_size);
  std::optional<Contexts> least;
  for (NodeIndex index = 0; index < cluster.size(); ++index) {
    const Node& node = cluster[index];
    if (resolved.chunk_specs.empty() && std::ranges::count(geometry.required, index) == 0) continue;
    if (node.cores < ranks || std::ranges::binary_search(geometry.excluded, index)) continue;
    // A request for contexts would rule out this node, which has none.
    if (!node.fabric) return {};
    const Contexts all = node.fabric->installed;
    const Contexts due =
        contexts_due({ranks}, {resolved.ranks_per_context(*node.fabric), all, all, node.cores, node.cores});
    if (due > Contexts{}) least = std::min(least.value_or(due), due);
  }
  return least.value_or(Contexts{});
}

// The nodes that the job may not use, if `example` is one of its hosts.
std::vector<NodeIndex> unsuitable_nodes(const ResolvedRequest& resolved, const Cluster& cluster,
                                        NodeIndex example) {
  std::vector<NodeIndex> nodes;
  for (NodeIndex node = 0; node < cluster.size(); ++node) {
    const bool agrees =
        resolved.host_groups.empty() || resolved.host_groups[node] == resolved.host_groups[example];
    if (!resolved.allows(node) || !agrees ||
        !(resolved.chunk_specs.empty() || resolved.chunk_specs.front().suits(cluster[node])))
      nodes.push_back(node);
  }
  return nodes;
}

Geometry geometry_of_mixed_chunks(const Request& request, const Cluster& cluster,
                                  const PlacementPolicy& policy) {
  const Request enlarged = with_largest_chunks(request);
  try {
    return geometry_of(enlarged, cluster, policy);
  } catch (const PbsError& refusal) {
    throw PbsError(refusal.code,
                   fmt::format("on Slurm each chunk takes as much as the largest, so this job is {}.",
                               short_form(enlarged)),
                   refusal.what());
  }
}

}  // namespace

Geometry geometry_of(const Request& request, const Cluster& cluster, const PlacementPolicy& policy) {
  if (differ_only_in_size(request)) return geometry_of(with_equal_chunks(request), cluster, policy);
  if (has_mixed_chunks(request)) return geometry_of_mixed_chunks(request, cluster, policy);
  if (!request.gres.empty() || !request.software.empty()) {
    // These become licences, which only Slurm counts.
    Request without = request;
    without.gres = without.software = {};
    return geometry_of(without, cluster, policy);
  }
  const Decision decision = decide(request, cluster, policy);
  if (decision.outcome == Outcome::never)
    throw PbsError(PbsCode::impossible, decision.reason, decision.suggestion);
  const ResolvedRequest resolved = resolve(request, cluster, policy);
  const bool fits_now = decision.outcome == Outcome::run;
  const AvailableSlotsOn idle = available_when_idle(cluster, resolved);
  const Placement placement =
      fits_now ? decision.placement : fit(resolved, cluster, policy.allocation, idle).placement.value();

  const std::int64_t hosts = std::ssize(placement);
  Geometry geometry{hosts, hosts, {}, resolved.slots, common_chunk_size(request, resolved, cluster)};
  geometry.example = placement.front().node;
  for (const HostSlots& host : resolved.named) geometry.required.push_back(host.node);
  geometry.excluded = unsuitable_nodes(resolved, cluster, geometry.example);

  const std::int64_t chunks = resolved.slots / geometry.chunk_size;
  const bool has_gpus = resolved.total(resource::gpus) > 0;
  if (geometry.chunk_size == Slots{1} && !resolved.match.exact_node && !resolved.chunk_specs.empty() &&
      !has_gpus) {
    // Single slots can be split in any way. GPUs cannot, since Slurm counts them for each host.
    if (!fits_now) geometry.most_hosts = std::min(chunks, std::ssize(cluster));
    if (geometry.most_hosts == 1) geometry.tasks_per_host = resolved.slots;
  } else {
    // Slurm keeps chunks whole only if every host gets the same number of them, so the job may get spare
    // chunks. --cpus-per-task is no alternative: Slurm 22.05 gives 5+2 CPUs for four tasks of two.
    const auto spread_over = [&](const AvailableSlotsOn& available_on) {
      for (std::int64_t count = hosts;
           count <= std::min(chunks, std::ssize(cluster)) && !geometry.tasks_per_host; ++count) {
        const std::int64_t each = divide_rounding_up(chunks, count);
        if (divide_rounding_up(chunks, each) != count ||
            !fits_evenly(resolved, cluster, available_on, count, geometry.chunk_size * each,
                         geometry.excluded))
          continue;
        geometry.fewest_hosts = geometry.most_hosts = count;
        geometry.tasks_per_host = geometry.chunk_size * each;
      }
    };
    if (fits_now) spread_over(available_now(cluster, resolved));
    spread_over(idle);
  }
  if (has_gpus && !geometry.tasks_per_host) {
    throw Error(fmt::format("{} is not supported on Slurm, which gives each host the same number of GPUs.",
                            short_form(request)),
                "Ask for a number of GPUs that the hosts can share evenly.");
  }
  Consumables on_each_host;
  resolved.fill_in(on_each_host, geometry.tasks_per_host.value_or(Slots{}));
  geometry.gpus = on_each_host[resource::gpus];
  geometry.memory_per_task = {divide_rounding_up(resolved.total(resource::memory), resolved.slots.count)};
  if (geometry.fewest_hosts > 1) geometry.contexts = gres_for(resolved, cluster, geometry);
  return geometry;
}

std::vector<Slots> used_slots(std::vector<Slots> given, const Request& request) {
  if (differ_only_in_size(request)) {
    auto host = given.begin();
    for (const RequestPart& part : request.parts) {
      for (std::int64_t count = 0; count < part.count && host != given.end(); ++count, ++host)
        *host = std::min(*host, part.slots_each());
    }
    return given;
  }
  if (request.is_select && request.parts.size() > 1) {
    std::ranges::transform(used_shares(given, request), given.begin(), &HostShare::slots);
    return given;
  }
  const Slots chunk_size = request.procs ? Slots{1} : request.parts.front().slots_each();
  Slots spare = std::accumulate(given.begin(), given.end(), Slots{}) - request.slots();
  for (std::size_t host = given.size(); host-- > 0;) {
    const Slots cut = std::max(Slots{}, std::min(spare, given[host] - chunk_size));
    given[host] -= cut;
    spare -= cut;
  }
  return given;
}

std::vector<HostShare> used_shares(const std::vector<Slots>& given, const Request& request) {
  if (has_mixed_chunks(request)) return deal_chunks(used_slots(given, with_largest_chunks(request)), request);
  return deal_chunks(request.parts.size() == 1 ? used_slots(given, request) : given, request);
}

}  // namespace berth::slurm
