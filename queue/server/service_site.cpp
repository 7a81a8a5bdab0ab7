#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "queue/server/service.hpp"

namespace berth::embedded {
namespace {

// The rules are stored, so bad ones would stop the queue again at each start.
bool could_come_from_setres(const ReservationRules& rules) {
  const auto is_credential = [](const Admitted& each) {
    return std::ranges::count(all_credentials, each.kind) > 0;
  };
  return rules.tasks.value_or(1) > 0 && rules.task_size.value_or(Slots{1}) > Slots{} &&
         rules.weekly.empty() && rules.time_limit == Seconds{} &&
         std::ranges::all_of(rules.admitted, is_credential);
}

}  // namespace

void Service::configure(const Setup& given) {
  Setup setup = dispatcher_.store().setup().value_or(Setup{});
  setup.sources = given.sources;
  setup.sysfs = given.sysfs;
  dispatcher_.adopt(setup);
}

void Service::resume(const Setup& fallback) {
  if (!dispatcher_.is_set_up()) dispatcher_.adopt(dispatcher_.store().setup().value_or(fallback));
}

std::vector<NodeStatus> Service::nodes() {
  const Timeline& timeline = roster().schedule().timeline();
  dispatcher_.refresh_nodes();
  std::vector<NodeStatus> nodes;
  for (const Node& node : timeline.cluster()) {
    const Fabric fabric = node.fabric.value_or(Fabric{});
    const auto mark = dispatcher_.setup().marks.find(lower_case(node.name));
    nodes.push_back({.name = node.name,
                     .cores = node.cores,
                     .free = timeline.free_now().at(nodes.size()),
                     .properties = node.properties,
                     .memory = node.memory,
                     .contexts = fabric.installed,
                     .usable_contexts = fabric.usable,
                     .free_contexts = std::max(Contexts{}, fabric.usable - node.load.contexts),
                     .mark = mark == dispatcher_.setup().marks.end() ? NodeMark{} : mark->second});
  }
  for (const auto& [key, job] : roster().running()) {
    for (const HostShare& host : job.hosts) {
      const auto index = dispatcher_.pool().names().find(host.name);
      if (!index) continue;
      NodeStatus& node = nodes[*index];
      node.jobs.push_back({job.id, host.cores});
      node.free_contexts = std::max(Contexts{}, node.free_contexts - host.contexts);
    }
  }
  return nodes;
}

void Service::mark_nodes(const std::map<std::string, NodeMark>& marks) {
  Setup setup = dispatcher_.setup();
  for (const auto& [name, mark] : marks) setup.marks[lower_case(name)] = mark;
  dispatcher_.adopt(setup);
}

std::vector<QueueStatus> Service::queues() {
  const Site& site = roster().site();
  std::vector<QueueStatus> queues;
  for (const std::string& name : queue_names(site)) queues.push_back(queue_status(name, site.policy));
  return queues;
}

std::vector<ReservationStatus> Service::reservations() {
  const Timeline& timeline = roster().schedule().timeline();
  return reservations_in(timeline, timeline.reservations().size() - dispatcher_.setup().reservations.size());
}

ReservationStatus Service::reserve(const ReservationRules& rules) {
  if (!could_come_from_setres(rules)) throw Error("the reservation has rules that setres does not give.");
  Setup setup = dispatcher_.setup();
  std::erase_if(setup.reservations,
                [](const ReservationRules& each) { return each.span.end <= seconds_now(); });
  const Site& site = roster().site();
  ReservationRules added = rules;
  const auto is_taken = [&](const ReservationRules& each) { return each.name == added.name; };
  // As in Maui, the name gets a number.
  for (int number = 0; number == 0 || std::ranges::any_of(site.reservations, is_taken); ++number)
    added.name = fmt::format("{}.{}", rules.name, number);
  if (added.span.end <= seconds_now()) throw Error("the reservation would be over already.");

  // Its hosts are fixed now, so that it does not move when another goes.
  std::vector<ReservationRules> all = site.reservations;
  all.push_back(added);
  const Placement shares =
      place_reservations(all, site.cluster, site.policy.placement.allocation).back().shares;
  std::int64_t tasks = 0;
  std::vector<std::string> hosts;
  for (const Share& share : shares) {
    tasks += share.slots / added.task_size.value_or(share.slots);
    hosts.push_back(site.cluster[share.node].name);
  }
  if (tasks < added.tasks.value_or(1))
    throw PbsError(PbsCode::impossible,
                   fmt::format("the nodes that it names have room for {}.", counted(tasks, "task")),
                   "pbsnodes lists the nodes.");
  added.hosts = fmt::to_string(fmt::join(hosts, ","));
  setup.reservations.push_back(added);
  dispatcher_.adopt(setup);
  return reservations().back();
}

void Service::unreserve(const std::string& name) {
  Setup setup = dispatcher_.setup();
  if (std::erase_if(setup.reservations, [&](const ReservationRules& each) { return each.name == name; }) ==
      0) {
    throw PbsError(PbsCode::impossible, fmt::format("setres has made no reservation {}.", quote(name)),
                   "showres lists them. A standing one goes with its SRCFG lines.");
  }
  dispatcher_.adopt(setup);
}

std::vector<Stranded> Service::stranded_by(const MatchPolicy& policy) {
  Site site = roster().site();
  site.cluster = roster().schedule().timeline().cluster();
  StrandedJobs stranded(std::move(site), policy);
  dispatcher_.store().for_each_job(forever, true, [&](const Job& job) { stranded.consider(job); });
  return stranded.found;
}

void Service::set_match_policy(const MatchPolicy& policy) {
  Setup setup = dispatcher_.setup();
  setup.sources.match = policy;
  dispatcher_.adopt(setup);
}

}  // namespace berth::embedded
