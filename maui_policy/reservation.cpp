#include "maui_policy/reservation.hpp"

#include <algorithm>

#include "maui_policy/placement.hpp"

namespace berth {

ReservationAffinity ReservationRules::affinity_for(const Credentials& credentials) const {
  const auto entry = std::ranges::find_if(
      acl, [&](const AclEntry& each) { return each.name == credentials[each.kind] || each.name == "ALL"; });
  return entry == acl.end() ? ReservationAffinity::denied : entry->affinity;
}

std::optional<TimeSpan> ReservationRules::window_after(Time time, const LocalClock& clock) const {
  if (weekly.empty()) return span.end > time ? std::optional(span) : std::nullopt;
  // The epoch was a Thursday. A window may run on from the week before.
  constexpr Time first_sunday{std::chrono::days(3)};
  for (Time sunday =
           first_sunday + std::chrono::floor<std::chrono::weeks>(clock.to_local(time) - first_sunday) - week;
       ; sunday += week) {
    for (const auto& [start, end] : weekly) {
      const TimeSpan window{clock.from_local(sunday + start), clock.from_local(sunday + end)};
      if (window.end > time && window.end > window.start) return window;
    }
  }
}

Time ReservationRules::excludes_from(TimeSpan run, const LocalClock& clock) const {
  Time time = run.start;
  // The first period may be partly over. After it, two weeks' periods cover every case, since a change
  // of the clock shortens at most one.
  for (std::size_t windows_seen = 0; windows_seen <= 2 * weekly.size(); ++windows_seen) {
    const auto window = window_after(time, clock);
    if (!window || window->start >= run.end) break;
    const Time from = std::max(window->start, run.start) + time_limit;
    if (from < std::min(window->end, run.end)) return from;
    time = window->end;
  }
  return forever;
}

Time ReservationRules::next_release_after(Time time, const LocalClock& clock) const {
  const auto window = window_after(time + time_limit, clock);
  return window && window->end != forever ? window->end - time_limit : forever;
}

Time ReservationRules::next_start_after(Time time, const LocalClock& clock) const {
  auto window = window_after(time, clock);
  if (window && window->start <= time) window = window_after(window->end, clock);
  return window ? window->start : forever;
}

void bind_to_reservation(ResolvedRequest& resolved, const std::string& name,
                         const std::vector<Reservation>& reservations, const Cluster& cluster) {
  if (name.empty()) return;
  // Of several that setres has made under one name, the latest is taken.
  const auto named = std::find_if(reservations.rbegin(), reservations.rend(), [&](const Reservation& each) {
    return each.rules.name == name || each.rules.name.substr(0, each.rules.name.rfind('.')) == name;
  });
  if (named == reservations.rend()) {
    resolved.why_impossible = "has advres=" + name + ", and there is no such reservation";
    return;
  }
  resolved.reservation = static_cast<std::size_t>(reservations.rend() - named - 1);
  NodeSet nodes(cluster.size());
  for (const HostSlots& host : named->placement) nodes.set(host.node);
  resolved.restrict_to(nodes, "a place in reservation " + named->rules.name);
}

std::vector<Reservation> place_reservations(const std::vector<ReservationRules>& all, const Cluster& cluster,
                                            AllocationPolicy allocation) {
  std::vector<Reservation> reservations;
  std::vector<Slots> taken(cluster.size());
  for (const ReservationRules& rules : all) {
    std::vector<NodeIndex> nodes =
        rules.hosts.empty() ? preference_order(cluster, allocation) : nodes_matching(cluster, rules.hosts);
    const ChunkSpec wanted{.properties = rules.features};
    std::erase_if(nodes, [&](NodeIndex node) { return !wanted.suits(cluster[node]); });
    if (rules.tasks)
      std::stable_partition(nodes.begin(), nodes.end(),
                            [&](NodeIndex node) { return taken[node] == Slots{}; });

    Reservation& reservation = reservations.emplace_back(Reservation{rules, {}});
    std::int64_t missing = rules.tasks.value_or(std::ssize(nodes));
    for (const NodeIndex node : nodes) {
      const Slots size = rules.task_size.value_or(cluster[node].cores);
      const std::int64_t tasks = std::min(rules.tasks ? missing : 1, cluster[node].cores / size);
      if (tasks == 0) continue;
      reservation.placement.push_back({node, size * tasks});
      taken[node] += size * tasks;
      missing -= tasks;
    }
  }
  return reservations;
}

}  // namespace berth
