#include "maui_policy/explain.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "maui_policy/placement.hpp"
#include "maui_policy/suggestion.hpp"

namespace berth {
namespace {

// Finds out why a request does not fit. `idle` says whether the slots are those of an idle cluster. Each of_
// function returns an empty string if its subject is not the cause.
struct Shortage {
  const ResolvedRequest& resolved;
  const Cluster& cluster;
  const AvailableSlotsOn& available_on;
  bool idle;

  std::string of_named_hosts() const {
    for (const HostSlots& host : resolved.named) {
      const Node& node = cluster[host.node];
      const Slots available = available_on(host.node).slots;
      if (host.slots <= available) continue;
      const std::string need =
          fmt::format("needs {}{} on {}, which", counted(host.slots.count, "slot"),
                      resolved.memory_per_slot > Bytes{} ? " with " + memory() : "", node.name);
      if (!resolved.allows(host.node))
        return fmt::format("{} lacks {}", need, listed(resolved.restrictions, "or"));
      if (idle) return fmt::format("{} has {}", need, available);
      if (!node.up) return need + " is offline";
      if (resolved.access_on(node) == Access::single_job) return need + " it cannot have to itself yet";
      return fmt::format("{} has {} free", need, available);
    }
    return {};
  }

  std::string memory() const {
    return fmt::format("{} of {}memory a slot", size_text(resolved.memory_per_slot), idle ? "" : "free ");
  }

  // " with 8 cores and bigmem"
  std::string conditions(const ChunkSpec& spec) const {
    std::vector<std::string> all;
    if (spec.exact_cores) all.push_back("exactly " + counted(spec.size.count, "core"));
    if (resolved.match.exact_node && (!idle || (spec.size > Slots{1} && !spec.exact_cores)))
      all.push_back(counted(spec.size.count, idle ? "core" : "free core"));
    if (resolved.memory_per_slot > Bytes{}) all.push_back(memory());
    all.insert(all.end(), spec.properties.begin(), spec.properties.end());
    all.insert(all.end(), resolved.restrictions.begin(), resolved.restrictions.end());
    if (resolved.access != Access::shared && !idle)
      all.emplace_back(resolved.access == Access::single_job ? "no other job" : "no other user");
    return all.empty() ? "" : fmt::format(" with {}", fmt::join(all, " and "));
  }

  std::string of_chunk_spec(const ChunkSpec& spec) const {
    for (const std::string& property : spec.properties) {
      if (nodes_with(cluster, property).none())
        return fmt::format("needs the property {}, which no node has", property);
    }
    std::int64_t hosts = 0;
    std::int64_t chunks = 0;
    for (NodeIndex node = 0; node < cluster.size(); ++node) {
      const std::int64_t here = spec.suits(cluster[node]) ? available_on(node).slots / spec.size : 0;
      hosts += here > 0 ? 1 : 0;
      chunks += here;
    }
    const std::string with = conditions(spec);
    const std::string_view now = idle ? "" : " now";
    if (resolved.match.exact_node) {
      if (hosts >= spec.chunks) return {};
      return fmt::format("needs {}{} under {}, and this cluster has {}{}",
                         counted(spec.chunks, spec.chunks == 1 ? "host" : "separate host"), with,
                         title(resolved.match), hosts, now);
    }
    if (chunks >= spec.chunks) return {};
    const std::string amount = spec.size == Slots{1}
                                   ? counted(spec.chunks, "slot")
                                   : fmt::format("{} of {} slots", counted(spec.chunks, "chunk"), spec.size);
    return fmt::format("needs {}{}{}, and this cluster has room for {}{}", amount,
                       with.empty() ? "" : " on hosts", with, chunks, now);
  }

  Fit by_cores_alone(const ResolvedRequest& relaxed) const {
    return fit(relaxed, cluster, AllocationPolicy::first_available, [this](NodeIndex node) {
      const Slots slots = available_on(node).slots;
      return AvailableSlots{slots, slots};
    });
  }

  // Tries the possible causes from the most specific to the most general, and returns the first that applies.
  std::string cause() const {
    if (!resolved.why_impossible.empty()) return resolved.why_impossible;
    if (std::string why = of_named_hosts(); !why.empty()) return why;
    for (const ChunkSpec& spec : resolved.chunk_specs) {
      if (std::string why = of_chunk_spec(spec); !why.empty()) return why;
    }
    const Fit by_cores = by_cores_alone(resolved);
    if (by_cores.placement) {
      return idle ? "puts more ranks on a node than its adapter's contexts can carry"
                  : "has the cores it needs, but too few adapter contexts are free";
    }
    if (resolved.most_hosts) {
      ResolvedRequest uncapped = resolved;
      uncapped.most_hosts.reset();
      if (const auto spread = by_cores_alone(uncapped).placement) {
        return fmt::format("would take {} hosts{}, and the site allows this job at most {}", spread->size(),
                           idle ? "" : " now", *resolved.most_hosts);
      }
    }
    ResolvedRequest any_hosts = resolved;
    any_hosts.host_groups.clear();
    if (!resolved.host_groups.empty() && by_cores_alone(any_hosts).placement) {
      return fmt::format("needs hosts that agree on {}, and no such group has room for it{}",
                         listed(resolved.agreeing_on, "and"), idle ? "" : " now");
    }
    if (!by_cores.exhaustive)
      return "mixes its parts in more ways than berth searches, and none that it tried fits";
    return fmt::format("has parts that do not all fit {}at once under {}", idle ? "" : "the free slots ",
                       title(resolved.match));
  }
};

}  // namespace

std::string_view to_string(Outcome outcome) {
  return outcome == Outcome::run ? "run" : outcome == Outcome::wait ? "wait" : "never";
}

std::string explain_placement(const Request& request, const Placement& placement,
                              const PlacementPolicy& policy) {
  const MatchPolicy match = match_policy_for(request, policy);
  const std::string start =
      fmt::format("{} takes {} on {}", short_form(request), counted(request.slots().count, "slot"),
                  counted(std::ssize(placement), "host"));
  if (!request.procs &&
      std::ranges::none_of(request.parts, [](const RequestPart& part) { return part.host.empty(); })) {
    return start + ", as named.";
  }
  const std::string rule = request.procs ? "procs" : title(match);
  return fmt::format(
      "{}: {} {}, and {} chooses among equals.", start, rule,
      match.exact_node ? "gives each node asked for a host of its own" : "uses the fewest hosts",
      to_string(policy.allocation));
}

std::string explain_wait(const Request& request, const ResolvedRequest& resolved, const Cluster& cluster,
                         const AvailableSlotsOn& available_on) {
  return fmt::format("{} {}.", short_form(request), Shortage{resolved, cluster, available_on, false}.cause());
}

std::string explain_never(const Request& request, const ResolvedRequest& resolved, const Cluster& cluster) {
  return fmt::format("{} {}.", short_form(request),
                     Shortage{resolved, cluster, available_when_idle(cluster, resolved), true}.cause());
}

Decision decide(const Request& request, const Cluster& cluster, const PlacementPolicy& policy) {
  const ResolvedRequest resolved = resolve(request, cluster, policy);
  const AvailableSlotsOn now = available_now(cluster, resolved);
  if (const auto placement = fit(resolved, cluster, policy.allocation, now).placement)
    return {Outcome::run, *placement, explain_placement(request, *placement, policy), {}};
  if (fits_when_idle(resolved, cluster))
    return {Outcome::wait, {}, explain_wait(request, resolved, cluster, now), {}};
  return {Outcome::never,
          {},
          explain_never(request, resolved, cluster),
          suggest_alternative(request, resolved, cluster)};
}

}  // namespace berth
