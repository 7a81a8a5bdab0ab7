#include "queue/sched/dry_run.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "maui_policy/schedule/cycle.hpp"

namespace berth::torque {

void DryRun::step(TrackedSchedule& tracked, const Snapshot& snapshot, Time now) {
  if (started_) compare_starts(tracked, snapshot, now);
  started_.emplace();
  for (const TorqueJob& reported : snapshot.jobs) {
    if (reported.job.started) started_->insert(reported.job.key);
  }
  tracked.update(snapshot, now);
  log_decisions(tracked, snapshot, now);
}

// The other scheduler starts most jobs between two snapshots, so berth never sees them wait. To compare,
// berth takes those jobs off the cluster and places each of them again.
void DryRun::compare_starts(TrackedSchedule trial, const Snapshot& snapshot, Time now) const {
  Snapshot before = snapshot;
  std::vector<Job> newly_started;
  std::set<std::string> ids;
  for (TorqueJob& reported : before.jobs) {
    Job& job = reported.job;
    if (!job.started || started_->contains(job.key)) continue;
    newly_started.push_back(job);
    ids.insert(job.id);
    job.state = JobState::queued;
    job.started = job.ended = std::nullopt;
    job.hosts.clear();
  }
  for (TorqueNode& node : before.nodes)
    std::erase_if(node.jobs, [&](const auto& each) { return ids.contains(each.first); });
  trial.update(before, now);
  std::ranges::stable_sort(newly_started, {}, &Job::started);
  for (const Job& job : newly_started) {
    const bool fits = trial.exclusion(job.key) == nullptr && force_start(trial.schedule(), job.key, now);
    log_line(fmt::format("Job {} was started on {}. berth would have {}.", job.id, location_of(job.hosts),
                         fits ? "chosen " + location_of(trial.hosts_of(job.key)) : "kept it waiting"));
    if (job.ended) trial.forget(job.key, now);
  }
}

void DryRun::log_decisions(TrackedSchedule trial, const Snapshot& snapshot, Time now) {
  run_cycle(trial.schedule(), now);
  BriefReasons reasons(trial.schedule(), now);
  std::map<JobKey, std::string> decisions;
  for (const TorqueJob& reported : snapshot.jobs) {
    const Job& job = reported.job;
    if (job.started || job.ended) continue;
    const std::string reason = trial.waiting_reason(job.key, reasons);
    const std::string& decision = decisions[job.key] =
        reason.empty() ? fmt::format("would start on {}.", location_of(trial.hosts_of(job.key)))
                       : "would wait: " + reason;
    if (decision != decisions_[job.key]) log_line(fmt::format("Job {} {}", job.id, decision));
  }
  decisions_ = std::move(decisions);
}

}  // namespace berth::torque
