#include "queue/administrative_reservations.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.hpp"
#include "queue/pbs_error.hpp"

namespace berth {
namespace {

// Reservations are stored, so a malformed one would make the scheduler fail again at every start.
bool could_come_from_setres(const ReservationRules& rules) {
  const auto is_credential = [](const AclEntry& each) {
    return std::ranges::count(all_credentials, each.kind) > 0;
  };
  return rules.tasks.value_or(1) > 0 && rules.task_size.value_or(Slots{1}) > Slots{} &&
         rules.weekly.empty() && rules.time_limit == Seconds{} &&
         std::ranges::all_of(rules.acl, is_credential);
}

}  // namespace

void add_reservation(std::vector<ReservationRules>& made, const ReservationRules& rules, const Site& site,
                     Time now) {
  if (!could_come_from_setres(rules)) throw Error("the reservation has rules that setres does not give.");
  std::erase_if(made, [&](const ReservationRules& each) { return each.span.end <= now; });
  ReservationRules added = rules;
  const auto is_taken = [&](const ReservationRules& each) { return each.name == added.name; };
  // As in Maui, the name gets a number.
  for (int number = 0; number == 0 || std::ranges::any_of(site.reservations, is_taken); ++number)
    added.name = fmt::format("{}.{}", rules.name, number);
  if (added.span.end <= now) throw Error("the reservation would be over already.");

  // The hosts are chosen once and stored, so that the reservation does not move when another is released.
  std::vector<ReservationRules> all = site.reservations;
  all.push_back(added);
  const Placement placement =
      place_reservations(all, site.cluster, site.policy.placement.allocation).back().placement;
  std::int64_t tasks = 0;
  std::vector<std::string> hosts;
  for (const HostSlots& host : placement) {
    tasks += host.slots / added.task_size.value_or(host.slots);
    hosts.push_back(site.cluster[host.node].name);
  }
  if (tasks < added.tasks.value_or(1))
    throw PbsError(PbsCode::impossible,
                   fmt::format("the nodes that it names have room for {}.", counted(tasks, "task")),
                   "pbsnodes lists the nodes.");
  added.hosts = fmt::to_string(fmt::join(hosts, ","));
  made.push_back(added);
}

void remove_reservation(std::vector<ReservationRules>& made, const std::string& name) {
  if (std::erase_if(made, [&](const ReservationRules& each) { return each.name == name; }) == 0) {
    throw PbsError(PbsCode::impossible, fmt::format("setres has made no reservation {}.", quote(name)),
                   "showres lists them. A standing one goes with its SRCFG lines.");
  }
}

}  // namespace berth
