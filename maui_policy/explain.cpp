#include "maui_policy/explain.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "maui_policy/placement.hpp"
#include "maui_policy/suggestion.hpp"

namespace berth {
namespace {

// Finds why a demand does not fit.
struct Shortage {
  const Demand& demand;
  const Cluster& cluster;
  const RoomOf& room_of;
  bool idle;

  std::string of_named_hosts() const {
    for (const Share& share : demand.named) {
      const Node& node = cluster[share.node];
      const Slots available = room_of(share.node).slots;
      if (share.slots <= available) continue;
      const std::string need =
          fmt::format("needs {}{} on {}, which", counted(share.slots.count, "slot"),
                      demand.memory_per_slot > Bytes{} ? " with " + memory() : "", node.name);
      if (!demand.allows(share.node))
        return fmt::format("{} lacks {}", need, listed(demand.restrictions, "or"));
      if (idle) return fmt::format("{} has {}", need, available);
      if (!node.up) return need + " is offline";
      if (demand.access_on(node) == Access::single_job) return need + " it cannot have to itself yet";
      return fmt::format("{} has {} free", need, available);
    }
    return {};
  }

  std::string memory() const {
    return fmt::format("{} of {}memory a slot", size_text(demand.memory_per_slot), idle ? "" : "free ");
  }

  // " with 8 cores and bigmem"
  std::string conditions(const Kind& kind) const {
    std::vector<std::string> all;
    if (kind.exact_cores) all.push_back("exactly " + counted(kind.size.count, "core"));
    if (demand.match.exact_node && (!idle || (kind.size > Slots{1} && !kind.exact_cores)))
      all.push_back(counted(kind.size.count, idle ? "core" : "free core"));
    if (demand.memory_per_slot > Bytes{}) all.push_back(memory());
    all.insert(all.end(), kind.properties.begin(), kind.properties.end());
    all.insert(all.end(), demand.restrictions.begin(), demand.restrictions.end());
    if (demand.access != Access::shared && !idle)
      all.emplace_back(demand.access == Access::single_job ? "no other job" : "no other user");
    return all.empty() ? "" : fmt::format(" with {}", fmt::join(all, " and "));
  }

  std::string of_kind(const Kind& kind) const {
    for (const std::string& property : kind.properties) {
      if (nodes_with(cluster, property).none())
        return fmt::format("needs the property {}, which no node has", property);
    }
    std::int64_t hosts = 0;
    std::int64_t blocks = 0;
    for (NodeIndex node = 0; node < cluster.size(); ++node) {
      const std::int64_t here = kind.suits(cluster[node]) ? room_of(node).slots / kind.size : 0;
      hosts += here > 0 ? 1 : 0;
      blocks += here;
    }
    const std::string with = conditions(kind);
    const std::string_view now = idle ? "" : " now";
    if (demand.match.exact_node) {
      if (hosts >= kind.blocks) return {};
      return fmt::format("needs {}{} under {}, and this cluster has {}{}",
                         counted(kind.blocks, kind.blocks == 1 ? "host" : "separate host"), with,
                         title(demand.match), hosts, now);
    }
    if (blocks >= kind.blocks) return {};
    const std::string amount = kind.size == Slots{1}
                                   ? counted(kind.blocks, "slot")
                                   : fmt::format("{} of {} slots", counted(kind.blocks, "block"), kind.size);
    return fmt::format("needs {}{}{}, and this cluster has room for {}{}", amount,
                       with.empty() ? "" : " on hosts", with, blocks, now);
  }

  Fit by_cores_alone(const Demand& relaxed) const {
    return fit(relaxed, cluster, AllocationPolicy::first_available, [this](NodeIndex node) {
      const Slots slots = room_of(node).slots;
      return Room{slots, slots};
    });
  }

  // The first of these that holds.
  std::string cause() const {
    if (!demand.obstacle.empty()) return demand.obstacle;
    if (std::string why = of_named_hosts(); !why.empty()) return why;
    for (const Kind& kind : demand.kinds) {
      if (std::string why = of_kind(kind); !why.empty()) return why;
    }
    const Fit by_cores = by_cores_alone(demand);
    if (by_cores.placement) {
      return idle ? "puts more ranks on a node than its adapter's contexts can carry"
                  : "has the cores it needs, but too few adapter contexts are free";
    }
    if (demand.most_hosts) {
      Demand uncapped = demand;
      uncapped.most_hosts.reset();
      if (const auto spread = by_cores_alone(uncapped).placement) {
        return fmt::format("would take {} hosts{}, and the site allows this job at most {}", spread->size(),
                           idle ? "" : " now", *demand.most_hosts);
      }
    }
    Demand any_hosts = demand;
    any_hosts.host_groups.clear();
    if (!demand.host_groups.empty() && by_cores_alone(any_hosts).placement) {
      return fmt::format("needs hosts that agree on {}, and no such group has room for it{}",
                         listed(demand.agreeing_on, "and"), idle ? "" : " now");
    }
    if (!by_cores.exhaustive)
      return "mixes its parts in more ways than berth searches, and none that it tried fits";
    return fmt::format("has parts that do not all fit {}at once under {}", idle ? "" : "the free slots ",
                       title(demand.match));
  }
};

}  // namespace

std::string_view to_string(Outcome outcome) {
  return outcome == Outcome::run ? "run" : outcome == Outcome::wait ? "wait" : "never";
}

std::string explain_placement(const Request& request, const Placement& placement, const SitePolicy& site) {
  const MatchPolicy match = match_policy_for(request, site);
  const std::string start =
      fmt::format("{} takes {} on {}", shape(request), counted(request.slots().count, "slot"),
                  counted(std::ssize(placement), "host"));
  if (!request.procs &&
      std::ranges::none_of(request.parts, [](const Part& part) { return part.host.empty(); })) {
    return start + ", as named.";
  }
  const std::string rule = request.procs ? "procs" : title(match);
  return fmt::format(
      "{}: {} {}, and {} chooses among equals.", start, rule,
      match.exact_node ? "gives each node asked for a host of its own" : "uses the fewest hosts",
      to_string(site.allocation));
}

std::string explain_wait(const Request& request, const Demand& demand, const Cluster& cluster,
                         const RoomOf& room_of) {
  return fmt::format("{} {}.", shape(request), Shortage{demand, cluster, room_of, false}.cause());
}

std::string explain_never(const Request& request, const Demand& demand, const Cluster& cluster) {
  return fmt::format("{} {}.", shape(request),
                     Shortage{demand, cluster, room_when_idle(cluster, demand), true}.cause());
}

Decision decide(const Request& request, const Cluster& cluster, const SitePolicy& site) {
  const Demand demand = resolve(request, cluster, site);
  const RoomOf now = room_now(cluster, demand);
  if (const auto placement = fit(demand, cluster, site.allocation, now).placement)
    return {Outcome::run, *placement, explain_placement(request, *placement, site), {}};
  if (fits_when_idle(demand, cluster))
    return {Outcome::wait, {}, explain_wait(request, demand, cluster, now), {}};
  return {Outcome::never, {}, explain_never(request, demand, cluster), advise(request, demand, cluster)};
}

}  // namespace berth
