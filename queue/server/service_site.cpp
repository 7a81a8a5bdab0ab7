#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "queue/administrative_reservations.hpp"
#include "queue/server/service.hpp"
#include "queue/site_sources.hpp"

namespace berth::embedded {
namespace {

QueueConfig config_of_site_file() {
  const SiteFile site = read_site_file(system_site_file);
  QueueConfig config{sources_of(site), site.sysfs};
  if (!site.nodes.empty()) config.sources.nodes = {site.nodes, read_file(site.nodes)};
  return config;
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

void Service::reload() {
  if (!dispatcher_.home().is_shared) throw Error("only the shared queue reads its files by itself.");
  configure(config_of_site_file());
}

void Service::resume_from_site_file() {
  const auto stored = dispatcher_.store().config();
  if (!stored) return reload();
  reporting_faults("queue", [&] {
    QueueConfig config = config_of_site_file();
    // What `berth policy` has set lasts until the next reload.
    config.sources.match = stored->sources.match;
    configure(config);
  });
  resume(*stored);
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
                     .traits = node.traits,
                     .load_average = node.load_average,
                     .overload = node.overload});
  }
  for (const auto& [key, job] : job_table().running()) {
    for (const ExecHost& host : job.hosts) {
      const auto index = dispatcher_.pool().names().find(host.name);
      if (!index) continue;
      NodeStatus& node = nodes[*index];
      // As on Torque, a preempted job's cores are those of the job that has taken its place.
      if (!job.preempted_at) node.jobs.push_back({job.id, host.cores});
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
  for (const std::string& name : queue_names(site)) {
    QueueStatus& queue = queues.emplace_back(queue_status(name, site.policy));
    queue.is_enabled = dispatcher_.config().attributes.is_enabled(name);
    queue.is_started = dispatcher_.config().attributes.is_started(name);
  }
  return queues;
}

void Service::change_attributes(const std::vector<AttributeChange>& changes) {
  QueueConfig config = dispatcher_.config();
  const std::vector<JobCount> counts = job_counts(CountBy::state);
  for (const AttributeChange& change : changes) {
    const auto is_in_it = [&](const JobCount& each) {
      return each.queue == change.queue && each.state != JobState::complete;
    };
    if (change.operation == AttributeChange::Operation::remove && std::ranges::any_of(counts, is_in_it))
      throw Error(fmt::format("the queue {} still has jobs.", change.queue),
                  "Move them with qmove, or wait for them.");
    apply(change, config.attributes, queue_names(job_table().site()));
  }
  dispatcher_.apply_config(config);
}

PriorityReport Service::priorities() {
  // Fair share moves on even while no cycle runs.
  job_table().schedule().advance(seconds_now());
  return priority_report(job_table().schedule(), seconds_now());
}

FairShareReport Service::fair_share() { return fair_share_report(job_table().schedule(), seconds_now()); }

std::vector<BackfillWindow> Service::backfill_windows(const BackfillQuery& query) {
  return berth::backfill_windows(job_table().schedule(), query, seconds_now());
}

std::vector<ReservationStatus> Service::reservations() {
  const Timeline& timeline = job_table().schedule().timeline();
  return reservations_in(timeline, timeline.reservations().size() - dispatcher_.config().reservations.size());
}

ReservationStatus Service::reserve(const ReservationRules& rules) {
  QueueConfig config = dispatcher_.config();
  add_reservation(config.reservations, rules, job_table().site(), seconds_now());
  dispatcher_.apply_config(config);
  return reservations().back();
}

void Service::unreserve(const std::string& name) {
  QueueConfig config = dispatcher_.config();
  remove_reservation(config.reservations, name);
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
