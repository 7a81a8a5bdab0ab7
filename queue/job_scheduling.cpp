#include "queue/job_scheduling.hpp"

#include "maui_policy/admission.hpp"
#include "maui_policy/resource_list.hpp"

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
                     .slot_limit = job.slot_limit};
  if (job.order) {
    pending.eligible = std::max(job.order->eligible, job.not_before.value_or(Time{}));
    pending.rank = job.order->rank;
  }
  // It was allowed when the job was let in.
  if (!pending.request.qos.empty()) pending.credentials[Credential::qos] = pending.request.qos;
  return pending;
}

Reason BriefReasons::of(JobKey job) {
  const Schedule::Entry& entry = schedule_.jobs().at(job);
  if (entry.span || entry.state != Schedule::State::eligible)
    return reason_for_waiting(schedule_, job, now_, Detail::brief, short_id);
  const Seconds walltime_class =
      Availability(schedule_.timeline(), schedule_.view_of(job), now_, now_).shorter_walltime();
  const auto [reason, is_new] =
      known_.try_emplace({entry.equivalence_key.fit_key, entry.equivalence_key.usage_ids, walltime_class});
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
    const auto window = all[index].rules.window_after(seconds_now(), timeline.utc_offset);
    if (!window) continue;
    statuses.push_back({all[index].rules, index < standing, *window});
    for (const HostSlots& host : all[index].placement)
      statuses.back().hosts.push_back({timeline.cluster()[host.node].name, host.slots});
  }
  return statuses;
}

}  // namespace berth
