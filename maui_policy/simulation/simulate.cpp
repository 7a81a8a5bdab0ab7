#include "maui_policy/simulation/simulate.hpp"

#include <algorithm>
#include <map>

#include "maui_policy/admission.hpp"
#include "maui_policy/schedule/replay.hpp"

namespace berth {
namespace {

Request request_for(Slots slots, Slots least_ppn, const Cluster& cluster) {
  for (Slots ppn = std::min(least_ppn, slots); ppn <= std::min(slots, most_slots_per_node); ppn += Slots{1}) {
    if (slots.count % ppn.count != 0) continue;
    if (std::ranges::count_if(cluster, [&](const Node& node) { return node.cores >= ppn; }) >= slots / ppn)
      return {.parts = {{.count = slots / ppn, .ppn = ppn == Slots{1} ? std::nullopt : std::optional(ppn)}}};
  }
  return {.procs = slots};
}

Credentials credentials_of(const TraceJob& job, const SchedulerPolicy& policy) {
  const auto name = [](std::int64_t number) { return number < 0 ? "" : std::to_string(number); };
  return with_defaults(
      {{name(job.user), name(job.group), "", job.queue < 0 ? default_queue : name(job.queue), ""}}, "",
      policy);
}

// The job was allowed its QOS when it ran.
PendingJob as_recorded(JobKey key, const TracedRequest& own, const SchedulerPolicy& policy) {
  PendingJob pending{key, own.request, with_defaults(own.credentials, "", policy)};
  if (!own.request.qos.empty()) pending.credentials[Credential::qos] = own.request.qos;
  return pending;
}

}  // namespace
Simulation simulate(const Trace& trace, const Site& site, Slots least_ppn,
                    const std::function<void(std::size_t)>& progress) {
  Simulation result{site.policy.placement.match};
  for (const Node& node : site.cluster) result.cluster_slots += node.cores;
  const bool memory_counts =
      std::ranges::any_of(site.cluster, [](const Node& node) { return node.memory.has_value(); });

  Schedule schedule(site, trace.start, trace.clock);
  std::map<Slots, Request> requests;
  for (JobKey key = 0; const TraceJob& job : trace.jobs) {
    const auto [known, is_new] = requests.try_emplace(job.slots);
    if (is_new) known->second = request_for(job.slots, least_ppn, site.cluster);
    PendingJob pending = job.own ? as_recorded(key, *job.own, site.policy)
                                 : PendingJob{key, known->second, credentials_of(job, site.policy)};
    ++key;
    pending.eligible = trace.start + job.submitted;
    pending.request.walltime = job.walltime;
    if (memory_counts && !job.own) pending.request.pmem = job.memory_per_slot;
    if (job.slots <= result.cluster_slots) schedule.enqueue(pending);
  }

  const auto traced = [&](JobKey key) -> const TraceJob& {
    return trace.jobs[static_cast<std::size_t>(key)];
  };
  const auto after_cycle = [&](Time /*now*/, std::span<const JobKey> /*started*/) {
    progress(result.jobs.size());
    return true;
  };
  const auto before_stop = [&](Time now, JobKey key, std::optional<JobAction> action) {
    result.preemptions += action ? 1U : 0U;
    if (action && action != JobAction::cancel) return;
    // A job that was requeued or suspended counts as if it had waited until it could run without a break.
    const Schedule::Entry& entry = schedule.jobs().at(key);
    result.jobs.push_back(
        {trace.start + traced(key).submitted, entry.span.value().start, now, traced(key).slots, entry.hosts});
  };
  replay(schedule, trace.start, [&](JobKey key) { return traced(key).run_time; }, {after_cycle, before_stop});
  std::ranges::stable_sort(result.jobs, {}, &SimulatedJob::started);
  result.never_ran = trace.jobs.size() - result.jobs.size();
  return result;
}

Summary summarise(const Simulation& simulation) {
  if (simulation.jobs.empty()) return {.span = {{}, {}}};
  Summary summary{.span = {forever, Time::min()}};
  const auto jobs = static_cast<double>(simulation.jobs.size());
  double slot_seconds = 0;
  std::vector<Seconds> waits;
  for (const SimulatedJob& job : simulation.jobs) {
    summary.span = {std::min(summary.span.start, job.submitted), std::max(summary.span.end, job.ended)};
    slot_seconds +=
        static_cast<double>(job.slots.count) * static_cast<double>((job.ended - job.started).count());
    summary.mean_wait += static_cast<double>(job.wait().count());
    summary.mean_hosts += static_cast<double>(job.hosts);
    waits.push_back(job.wait());
  }
  summary.mean_wait /= jobs;
  summary.mean_hosts /= jobs;
  std::ranges::sort(waits);
  summary.median_wait = waits[(waits.size() - 1) / 2];
  summary.longest_wait = waits.back();
  const auto length =
      static_cast<double>(std::max(summary.span.end - summary.span.start, Seconds(1)).count());
  summary.utilization = slot_seconds / (length * static_cast<double>(simulation.cluster_slots.count));
  return summary;
}

}  // namespace berth
