#include "maui_policy/explain.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.hpp"
#include "maui_policy/placement.hpp"
#include "maui_policy/resource_value.hpp"
#include "maui_policy/select.hpp"
#include "maui_policy/suggestion.hpp"

namespace berth {
namespace {

// The rule that decides whether chunks share hosts, as the user or the site has written it.
std::string arrangement_of(const Request& request, MatchPolicy match) {
  if (!request.is_select) return title(match);
  return "place=" + to_string(Place{request.place.value_or(Place{}).arrangement});
}

// Finds out why a request does not fit. `idle` says whether the slots are those of an idle cluster. Each of_
// function returns an empty string if its subject is not the cause.
struct Shortage {
  const Request& request;
  const ResolvedRequest& resolved;
  const Cluster& cluster;
  const AvailableSlotsOn& available_on;
  bool idle;

  std::string of_named_hosts() const {
    for (const HostSlots& host : resolved.named) {
      const Node& node = cluster[host.node];
      const AvailableSlots here = available_on(host.node);
      const Slots available = here.slots;
      if (host.slots <= available && host.consumables.times_within(here.consumables) > 0) continue;
      const std::vector<std::string> others = amounts(host.consumables, host.slots);
      const std::string need =
          fmt::format("needs {}{}{} on {}, which", counted(host.slots.count, "slot"),
                      others.empty() ? "" : " with ", fmt::join(others, " and "), node.name);
      if (!resolved.allows(host.node))
        return fmt::format("{} lacks {}", need, listed(resolved.restrictions, "or"));
      if (host.slots <= available) return fmt::format("{} has too little{}", need, idle ? "" : " free");
      if (idle) return fmt::format("{} has {}", need, available);
      if (!node.up) return need + " is offline";
      if (resolved.access_on(node) == Access::single_job) return need + " it cannot have to itself yet";
      return fmt::format("{} has {} free", need, available);
    }
    return {};
  }

  // Words for what a chunk, or a named host, takes besides its slots.
  std::vector<std::string> amounts(Consumables taken, Slots slots) const {
    resolved.fill_in(taken, slots);
    std::vector<std::string> words;
    for (const Need& need : resolved.needs) {
      const std::int64_t amount = taken[need.resource];
      if (amount == 0 || need.resource == resource::ranks) continue;
      if (need.resource == resource::memory && !request.is_select) {
        words.push_back(fmt::format("{} of {}memory a slot",
                                    size_text(request.memory_per_slot(resolved.slots)), idle ? "" : "free "));
      } else {
        words.push_back(describe_amount(need.resource, {amount, need.is_size}) + (idle ? "" : " free"));
      }
    }
    return words;
  }

  // Finds a resource of which one chunk needs more than any node has.
  std::string of_resources(const ChunkSpec& spec) const {
    for (const auto& [name, value] : spec.traits) {
      const auto matches = [&, &name = name, &value = value](const Node& node) {
        return node.matches(name, value);
      };
      if (std::ranges::none_of(cluster, matches))
        return fmt::format("needs {}={}, which no node has", name, value);
    }
    Consumables taken = spec.consumables;
    resolved.fill_in(taken, spec.size);
    for (const Need& need : resolved.needs) {
      if (need.resource == resource::memory && !request.is_select) continue;
      std::int64_t most = 0;
      for (const Node& node : cluster) most = std::max(most, node.capacity(need.resource));
      if (taken[need.resource] <= most) continue;
      return fmt::format(
          "needs {} on one node, and {}",
          describe_amount(need.resource, {taken[need.resource], need.is_size}),
          most == 0 ? "no node has any"
                    : "the most that a node has is " + describe_amount(need.resource, {most, need.is_size}));
    }
    return {};
  }

  // " with 8 cores and bigmem"
  std::string conditions(const ChunkSpec& spec) const {
    std::vector<std::string> all;
    if (spec.exact_cores) all.push_back("exactly " + counted(spec.size.count, "core"));
    if (resolved.match.exact_node && (!idle || (spec.size > Slots{1} && !spec.exact_cores)))
      all.push_back(counted(spec.size.count, idle ? "core" : "free core"));
    std::ranges::move(amounts(spec.consumables, spec.size), std::back_inserter(all));
    for (const auto& [name, value] : spec.traits) all.push_back(fmt::format("{}={}", name, value));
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
    if (std::string why = of_resources(spec); !why.empty()) return why;
    std::int64_t hosts = 0;
    std::int64_t chunks = 0;
    Slots most_on_one_node;
    for (NodeIndex node = 0; node < cluster.size(); ++node) {
      most_on_one_node = std::max(most_on_one_node, available_on(node).slots);
      const std::int64_t here = spec.suits(cluster[node]) ? available_on(node).chunks_of(spec) : 0;
      hosts += here > 0 ? 1 : 0;
      chunks += here;
    }
    const std::string with = conditions(spec);
    const std::string_view now = idle ? "" : " now";
    if (resolved.match.exact_node) {
      if (hosts >= spec.chunks) return {};
      return fmt::format("needs {}{} under {}, and this cluster has {}{}",
                         counted(spec.chunks, spec.chunks == 1 ? "host" : "separate host"), with,
                         arrangement_of(request, resolved.match), hosts, now);
    }
    if (chunks >= spec.chunks) return {};
    if (spec.size > Slots{1} && most_on_one_node < spec.size && with.empty()) {
      return idle ? fmt::format("needs {} cores on one node, and the largest has {}", spec.size,
                                most_on_one_node)
                  : fmt::format("needs {} cores on one node, and no node has more than {} free now",
                                spec.size, most_on_one_node);
    }
    const std::string amount = spec.size == Slots{1}
                                   ? counted(spec.chunks, "slot")
                                   : fmt::format("{} of {} slots", counted(spec.chunks, "chunk"), spec.size);
    return fmt::format("needs {}{}{}, and this cluster has room for {}{}", amount,
                       with.empty() ? "" : " on hosts", with, chunks, now);
  }

  Fit by_cores_alone(const ResolvedRequest& relaxed) const {
    return fit(relaxed, cluster, AllocationPolicy::first_available, [this](NodeIndex node) {
      AvailableSlots available = available_on(node);
      available.spanning = available.slots;
      return available;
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
    any_hosts.node_sets = {};
    if (!resolved.node_sets.sets.empty() && by_cores_alone(any_hosts).placement) {
      return fmt::format("must stay within one node set, {}, and none has room for it{}",
                         resolved.node_sets.names, idle ? "" : " now");
    }
    any_hosts.host_groups.clear();
    if (!resolved.host_groups.empty() && by_cores_alone(any_hosts).placement) {
      return fmt::format("needs hosts that agree on {}, and no such group has room for it{}",
                         listed(resolved.agreeing_on, "and"), idle ? "" : " now");
    }
    if (!by_cores.exhaustive)
      return "has too many ways to arrange its parts for berth to try them all, and none that it tried fits";
    return fmt::format("has parts that do not all fit {}at once under {}", idle ? "" : "the free slots ",
                       arrangement_of(request, resolved.match));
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
  const std::string rule = request.procs ? "procs" : arrangement_of(request, match);
  const std::string_view each = request.is_select ? "gives each chunk a host of its own"
                                                  : "gives each node asked for a host of its own";
  return fmt::format("{}: {} {}, and {} chooses among equals.", start, rule,
                     match.exact_node ? each : "uses the fewest hosts", to_string(policy.allocation));
}

std::string explain_wait(const Request& request, const ResolvedRequest& resolved, const Cluster& cluster,
                         const AvailableSlotsOn& available_on) {
  return fmt::format("{} {}.", short_form(request),
                     Shortage{request, resolved, cluster, available_on, false}.cause());
}

std::string explain_never(const Request& request, const ResolvedRequest& resolved, const Cluster& cluster) {
  return fmt::format(
      "{} {}.", short_form(request),
      Shortage{request, resolved, cluster, available_when_idle(cluster, resolved), true}.cause());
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
