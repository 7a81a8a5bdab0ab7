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

std::vector<Allotment> allotments_of(const Job& job, const NodeNames& names) {
  std::vector<Allotment> hosts;
  for (const HostShare& host : job.hosts) {
    if (const auto node = names.find(host.name)) hosts.push_back({*node, host.slots, host.contexts});
  }
  return hosts;
}

Applicant applicant_of(const Job& job, const SchedulerPolicy& policy) {
  Applicant applicant{
      .key = job.key,
      .request = parse_resource_list(job.resources),
      .credentials = with_defaults({{job.owner, job.group, job.account, job.queue, ""}}, "", policy),
      .eligible = job.eligible(),
      .boost = job.boost,
      .array = job.slot_limit > 0 ? fmt::format("{}[]", number_of(job.key)) : "",
      .slot_limit = job.slot_limit};
  // It was allowed when the job was let in.
  if (!applicant.request.qos.empty()) applicant.credentials[Credential::qos] = applicant.request.qos;
  return applicant;
}

Reason BriefReasons::of(JobKey job) {
  const Schedule::Entry& entry = schedule_.jobs().at(job);
  if (entry.span || entry.stage != Schedule::Stage::waiting)
    return reason_for_waiting(schedule_, job, now_, Detail::brief, short_id);
  const Seconds walltime_class =
      Outlook(schedule_.timeline(), schedule_.seeker(job), now_, now_).shorter_walltime();
  const auto [reason, is_new] =
      known_.try_emplace({entry.profile.footprint, entry.profile.accounts, walltime_class});
  if (is_new) {
    reason->second = reason_for_waiting(schedule_, job, now_, Detail::brief, short_id);
    reason->second.nodes = {};
    reason->second.jobs = {};
  }
  return reason->second;
}

StrandedJobs::StrandedJobs(Site site, MatchPolicy policy)
    : before_(site, seconds_now(), {}),
      after_(with_match_policy(std::move(site), policy), seconds_now(), {}) {}

void StrandedJobs::consider(const Job& job) {
  if (job.started || job.ended || job.members) return;
  const auto [reason, is_new] = reasons_.try_emplace({job.resources, job.queue, job.group, job.account});
  if (is_new && before_.refusal(applicant_of(job, before_.policy())).empty())
    reason->second = after_.refusal(applicant_of(job, after_.policy()));
  if (!reason->second.empty()) found.push_back({job.id, reason->second});
}

QueueStatus queue_status(const std::string& name, const SchedulerPolicy& policy) {
  const CredentialRules* const rules = policy.rules[Credential::queue].find(name);
  if (rules == nullptr) return {name};
  const auto limit = rules->limits[Counted::jobs];
  return {name, rules->caps, limit ? std::optional(limit->hard) : std::nullopt};
}

std::vector<ReservationStatus> reservations_in(const Timeline& timeline, std::size_t standing) {
  const auto& all = timeline.reservations();
  std::vector<ReservationStatus> statuses;
  for (std::size_t index = 0; index < all.size(); ++index) {
    const auto window = all[index].rules.window_after(seconds_now(), timeline.utc_offset);
    if (!window) continue;
    statuses.push_back({all[index].rules, index < standing, *window});
    for (const Share& share : all[index].shares)
      statuses.back().hosts.push_back({timeline.cluster()[share.node].name, share.slots});
  }
  return statuses;
}

}  // namespace berth
