#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "queue/server/service.hpp"

namespace berth::embedded {
namespace {

// Reservations are stored, so a malformed one would make the queue fail again at every start.
bool could_come_from_setres(const ReservationRules& rules) {
  const auto is_credential = [](const AclEntry& each) {
    return std::ranges::count(all_credentials, each.kind) > 0;
  };
  return rules.tasks.value_or(1) > 0 && rules.task_size.value_or(Slots{1}) > Slots{} &&
         rules.weekly.empty() && rules.time_limit == Seconds{} &&
         std::ranges::all_of(rules.acl, is_credential);
}

}  // namespace

void Service::configure(const QueueConfig& given) {
  QueueConfig config = dispatcher_.store().config().value_or(QueueConfig{});
  config.sources = given.sources;
  config.sysfs = given.sysfs;
  dispatcher_.apply_config(config);
}

void Service::resume(const QueueConfig& fallback) {
  if (!dispatcher_.is_configured()) dispatcher_.apply_config(dispatcher_.store().config().value_or(fallback));
}

std::vector<NodeStatus> Service::nodes() {
  const Timeline& timeline = job_table().schedule().timeline();
  dispatcher_.refresh_nodes();
  std::vector<NodeStatus> nodes;
  for (const Node& node : timeline.cluster()) {
    const Fabric fabric = node.fabric.value_or(Fabric{});
    const auto mark = dispatcher_.config().marks.find(lower_case(node.name));
    nodes.push_back({.name = node.name,
                     .cores = node.cores,
                     .free = timeline.free_now().at(nodes.size()),
                     .properties = node.properties,
                     .memory = node.memory,
                     .contexts = fabric.installed,
                     .usable_contexts = fabric.usable,
                     .free_contexts = std::max(Contexts{}, fabric.usable - node.load.contexts),
                     .mark = mark == dispatcher_.config().marks.end() ? NodeMark{} : mark->second,
                     .consumables = node.consumables,
                     .traits = node.traits});
  }
  for (const auto& [key, job] : job_table().running()) {
    for (const ExecHost& host : job.hosts) {
      const auto index = dispatcher_.pool().names().find(host.name);
      if (!index) continue;
      NodeStatus& node = nodes[*index];
      node.jobs.push_back({job.id, host.cores});
      node.consumables_in_use.add(host.consumables);
      node.free_contexts = std::max(Contexts{}, node.free_contexts - host.contexts);
    }
  }
  return nodes;
}

void Service::mark_nodes(const std::map<std::string, NodeMark>& marks) {
  QueueConfig config = dispatcher_.config();
  for (const auto& [name, mark] : marks) config.marks[lower_case(name)] = mark;
  dispatcher_.apply_config(config);
}

std::vector<QueueStatus> Service::queues() {
  const Site& site = job_table().site();
  std::vector<QueueStatus> queues;
  for (const std::string& name : queue_names(site)) queues.push_back(queue_status(name, site.policy));
  return queues;
}

std::vector<ReservationStatus> Service::reservations() {
  const Timeline& timeline = job_table().schedule().timeline();
  return reservations_in(timeline, timeline.reservations().size() - dispatcher_.config().reservations.size());
}

ReservationStatus Service::reserve(const ReservationRules& rules) {
  if (!could_come_from_setres(rules)) throw Error("the reservation has rules that setres does not give.");
  QueueConfig config = dispatcher_.config();
  std::erase_if(config.reservations,
                [](const ReservationRules& each) { return each.span.end <= seconds_now(); });
  const Site& site = job_table().site();
  ReservationRules added = rules;
  const auto is_taken = [&](const ReservationRules& each) { return each.name == added.name; };
  // As in Maui, the name gets a number.
  for (int number = 0; number == 0 || std::ranges::any_of(site.reservations, is_taken); ++number)
    added.name = fmt::format("{}.{}", rules.name, number);
  if (added.span.end <= seconds_now()) throw Error("the reservation would be over already.");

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
  config.reservations.push_back(added);
  dispatcher_.apply_config(config);
  return reservations().back();
}

void Service::unreserve(const std::string& name) {
  QueueConfig config = dispatcher_.config();
  if (std::erase_if(config.reservations, [&](const ReservationRules& each) { return each.name == name; }) ==
      0) {
    throw PbsError(PbsCode::impossible, fmt::format("setres has made no reservation {}.", quote(name)),
                   "showres lists them. A standing one goes with its SRCFG lines.");
  }
  dispatcher_.apply_config(config);
}

std::vector<ImpossibleJob> Service::impossible_under(const MatchPolicy& policy) {
  Site site = job_table().site();
  site.cluster = job_table().schedule().timeline().cluster();
  ImpossibleJobFinder impossible(std::move(site), policy);
  dispatcher_.store().for_each_job(forever, true, [&](const Job& job) { impossible.consider(job); });
  return impossible.found;
}

void Service::set_match_policy(const MatchPolicy& policy) {
  QueueConfig config = dispatcher_.config();
  config.sources.match = policy;
  dispatcher_.apply_config(config);
}

}  // namespace berth::embedded
