#include "queue/job_scheduling.hpp"

#include "base/text.hpp"
#include "maui_policy/admission.hpp"
#include "maui_policy/resource_list.hpp"
#include "maui_policy/schedule/cycle.hpp"

namespace berth {
namespace {

Site with_match_policy(Site site, MatchPolicy policy) {
  site.policy.placement.match = policy;
  return site;
}

}  // namespace

std::vector<HostAllocation> host_allocations_of(const Job& job, const NodeNames& names) {
  std::vector<HostAllocation> hosts;
  for (const ExecHost& host : job.hosts) {
    if (const auto node = names.find(host.name))
      hosts.push_back(
          {.node = *node, .slots = host.slots, .contexts = host.contexts, .consumables = host.consumables});
  }
  return hosts;
}

PendingJob pending_job_of(const Job& job, const SchedulerPolicy& policy) {
  PendingJob pending{.key = job.key,
                     .request = parse_resource_list(job.resources),
                     .credentials = with_defaults(
                         {{job.owner, job.group, job.account_or_project(), job.queue, ""}}, "", policy),
                     .eligible = job.eligible(),
                     .user_priority = job.user_priority,
                     .array = job.slot_limit > 0 ? fmt::format("{}[]", number_of(job.key)) : "",
                     .slot_limit = job.slot_limit,
                     .system_priority = job.system_priority,
                     .rerunnable = job.rerunnable && !job.interactive};
  if (job.order) {
    pending.eligible = std::max(job.order->eligible, job.not_before.value_or(Time{}));
    pending.rank = job.order->rank;
  }
  // It was allowed when the job was let in.
  if (!pending.request.qos.empty()) pending.credentials[Credential::qos] = pending.request.qos;
  return pending;
}

void enter_start(Schedule& schedule, const Job& job, const NodeNames& names) {
  schedule.start(job.key, job.started.value() + job.time_suspended, host_allocations_of(job, names));
  if (job.preempted_at) schedule.suspend(job.key, *job.preempted_at);
}

void start_now(Schedule& schedule, JobKey job, const std::string& id, const std::vector<std::string>& hosts,
               Time now) {
  const Cluster& cluster = schedule.timeline().cluster();
  const NodeNames names(cluster);
  NodeSet allowed(hosts.empty() ? 0 : cluster.size());
  for (const std::string& host : hosts) {
    const auto node = names.find(host);
    if (!node) throw PbsError(PbsCode::unknown_node, "Unknown node " + quote(host));
    allowed.set(*node);
  }
  if (force_start(schedule, job, now, allowed)) return;
  throw PbsError(PbsCode::no_room, "Resource temporarily unavailable for " + id,
                 hosts.empty() ? reason_for_no_room(schedule, job, now, short_id).text
                               : fmt::format("It does not fit on {} now.", listed(hosts)));
}

MeasuredUse measured_use_of(const Job& job) {
  return {job.cpu_time, job.memory.value_or(Bytes{}), job.virtual_memory.value_or(Bytes{})};
}

std::string stop_comment(JobAction action, std::string_view why) {
  return fmt::format("{} {}.",
                     action == JobAction::requeue   ? "Requeued"
                     : action == JobAction::suspend ? "Suspended"
                                                    : "Cancelled",
                     why);
}

std::optional<JobReservation> reservation_of(const Schedule& schedule, JobKey job, Time now) {
  if (!schedule.reserved_jobs().contains(job)) return std::nullopt;
  const Allocation& allocation = schedule.allocation_of(job);
  JobReservation reservation;
  if (is_foreseeable(allocation.span.start, now)) reservation.start = allocation.span.start;
  for (const HostAllocation& host : allocation.hosts)
    reservation.hosts.push_back({schedule.timeline().cluster()[host.node].name, host.slots});
  return reservation;
}

Reason BriefReasons::of(JobKey job) {
  const Schedule::Entry& entry = schedule_.jobs().at(job);
  if (entry.span || entry.state != Schedule::State::eligible)
    return reason_for_waiting(schedule_, job, now_, Detail::brief, short_id);
  const Seconds walltime_class =
      Availability(schedule_.timeline(), schedule_.view_of(job), now_, now_).shorter_walltime();
  const auto blocked = entry.equivalence_key.has_idle_limits
                           ? schedule_.idle_limits().violation(schedule_, job, &Limit::hard)
                           : std::nullopt;
  // Only these members of the key bear on the reason.
  const EquivalenceKey key{
      .fit_key = entry.equivalence_key.fit_key,
      .usage_ids = entry.equivalence_key.usage_ids,
      .flags = entry.equivalence_key.flags,
      .walltime = schedule_.usage().has_limits_on_time() ? entry.position.walltime : Seconds{}};
  const auto [reason, is_new] = known_.try_emplace({key, walltime_class, blocked ? blocked->name : ""});
  if (is_new) {
    reason->second = reason_for_waiting(schedule_, job, now_, Detail::brief, short_id);
    reason->second.nodes = {};
    reason->second.jobs = {};
  }
  return reason->second;
}

ImpossibleJobFinder::ImpossibleJobFinder(Site site, MatchPolicy policy)
    : before_(site, seconds_now(), {}),
      after_(with_match_policy(std::move(site), policy), seconds_now(), {}) {}

void ImpossibleJobFinder::consider(const Job& job) {
  if (job.started || job.ended || job.members) return;
  const auto [reason, is_new] =
      reasons_.try_emplace({job.resources, job.queue, job.group, job.account_or_project()});
  if (is_new && before_.refusal(pending_job_of(job, before_.policy())).empty())
    reason->second = after_.refusal(pending_job_of(job, after_.policy()));
  if (!reason->second.empty()) found.push_back({job.id, reason->second});
}

QueueStatus queue_status(const std::string& name, const SchedulerPolicy& policy) {
  const CredentialRules* const rules = policy.rules[Credential::queue].find(name);
  if (rules == nullptr) return {name};
  const auto limit = rules->limits[LimitedResource::jobs];
  return {name, rules->caps, limit ? std::optional(limit->hard) : std::nullopt};
}

std::vector<ReservationStatus> reservations_in(const Timeline& timeline, std::size_t standing) {
  const auto& all = timeline.reservations();
  std::vector<ReservationStatus> statuses;
  for (std::size_t index = 0; index < all.size(); ++index) {
    const auto window = all[index].rules.window_after(seconds_now(), timeline.clock);
    if (!window) continue;
    statuses.push_back({all[index].rules, index < standing, *window});
    for (const HostSlots& host : all[index].placement)
      statuses.back().hosts.push_back({timeline.cluster()[host.node].name, host.slots});
  }
  return statuses;
}

}  // namespace berth
