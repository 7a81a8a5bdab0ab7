#include "maui_policy/schedule/reports.hpp"

#include <algorithm>

#include "maui_policy/resource_list.hpp"
#include "maui_policy/schedule/priority_order.hpp"

namespace berth {
namespace {

// This bounds the time for which a report keeps a scheduler from its work.
constexpr std::size_t most_jobs_in_a_report = 10'000;

BackfillWindow window_of(const Availability& availability, const Cluster& cluster, Seconds walltime,
                         Time now) {
  BackfillWindow window{is_foreseeable(now + walltime, now) ? std::optional(walltime) : std::nullopt};
  for (NodeIndex node = 0; node < cluster.size(); ++node) {
    const Slots slots = availability.slots_on(node).slots;
    if (slots > Slots{}) window.hosts.emplace_back(cluster[node].name, slots);
    window.slots += slots;
  }
  return window;
}

}  // namespace

PriorityReport priority_report(const Schedule& schedule, Time now) {
  const PriorityWeights& weights = schedule.policy().weights;
  PriorityReport report{
      {weights.credential.times, weights.fair_share.times, weights.service.times, weights.resource.times}};
  PriorityOrder order(schedule, now, PriorityOrder::Purpose::priority);
  for (; !order.done() && report.jobs.size() < most_jobs_in_a_report; order.next()) {
    const QueuePosition& position = order.position();
    const EquivalenceKey& key = schedule.jobs().at(position.job).equivalence_key;
    report.jobs.push_back({position.job, schedule.priority_of(key, position, now),
                           priority_parts(weights, schedule.priority_factors(key, position, now)),
                           key.added_priority, key.system_priority});
  }
  report.is_cut_short = !order.done();
  return report;
}

FairShareReport fair_share_report(const Schedule& schedule, Time now) {
  const FairSharePolicy& policy = schedule.policy().fair_share;
  if (policy.metric == FairSharePolicy::Metric::none) return {policy};
  UsageTracker usage = schedule.usage();
  usage.update_fair_share(now);
  FairShareReport report{policy, usage.everyone().history.by_interval(policy, now)};
  const double total = ShareHistory(usage.everyone().history).weigh(policy, now);
  for (const UsageTracker::Record& record : usage.records()) {
    if (!record.kind) continue;
    const double used = ShareHistory(record.history).weigh(policy, now);
    report.credentials.push_back({*record.kind, record.name, record.share, total > 0 ? 100 * used / total : 0,
                                  record.history.by_interval(policy, now)});
  }
  std::ranges::sort(report.credentials, {},
                    [](const CredentialShare& each) { return std::tie(each.kind, each.name); });
  return report;
}

std::vector<PastUsage> past_usage_of(const FairShareReport& report, Time now) {
  std::vector<PastUsage> all;
  const auto add = [&](std::optional<Credential> kind, const std::string& name,
                       const std::vector<double>& usage) {
    for (std::int64_t age = 0; const double amount : usage) {
      if (amount != 0) all.push_back({kind, name, now - report.policy.interval * age, amount});
      ++age;
    }
  };
  add(std::nullopt, "", report.total_usage);
  for (const CredentialShare& each : report.credentials) add(each.kind, each.name, each.usage);
  return all;
}

std::vector<BackfillWindow> backfill_windows(const Schedule& schedule, const BackfillQuery& query, Time now) {
  const Timeline& timeline = schedule.timeline();
  const Request request = query.resources.empty() ? Request{} : parse_resource_list(query.resources);
  const Credentials credentials =
      with_defaults(query.credentials, query.credentials[Credential::qos], schedule.policy());
  const ResolvedRequest resolved =
      resolve(request, host_rules_for(credentials, schedule.policy()), timeline.cluster(), schedule.policy());
  std::vector<ReservationAffinity> affinities;
  for (const Reservation& reservation : timeline.reservations())
    affinities.push_back(reservation.rules.affinity_for(credentials));

  std::vector<BackfillWindow> windows;
  PendingJobView pending{resolved, schedule.user_id(credentials[Credential::user]), affinities, no_walltime,
                         -1};
  while (pending.walltime > Seconds{} && resolved.why_impossible.empty()) {
    const Availability availability(timeline, pending, now, now);
    BackfillWindow window = window_of(availability, timeline.cluster(), pending.walltime, now);
    if (window.slots > (windows.empty() ? Slots{} : windows.back().slots))
      windows.push_back(std::move(window));
    pending.walltime = availability.shorter_walltime();
  }
  return windows;
}

}  // namespace berth
