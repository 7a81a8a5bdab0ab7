#include "queue/sched/dry_run.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "maui_policy/schedule/cycle.hpp"

namespace berth::torque {

void DryRun::step(Mirror& mirror, const Survey& survey, Time now) {
  if (started_) compare_starts(mirror, survey, now);
  started_.emplace();
  for (const SeenJob& seen : survey.jobs) {
    if (seen.job.started) started_->insert(seen.job.key);
  }
  mirror.follow(survey, now);
  log_decisions(mirror, survey, now);
}

// Most jobs start between two surveys. So berth places each of them again, on the cluster without them.
void DryRun::compare_starts(Mirror imagined, const Survey& survey, Time now) const {
  Survey before = survey;
  std::vector<Job> newcomers;
  std::set<std::string> ids;
  for (SeenJob& seen : before.jobs) {
    Job& job = seen.job;
    if (!job.started || started_->contains(job.key)) continue;
    newcomers.push_back(job);
    ids.insert(job.id);
    job.state = JobState::queued;
    job.started = job.ended = std::nullopt;
    job.hosts.clear();
  }
  for (SeenNode& node : before.nodes)
    std::erase_if(node.jobs, [&](const auto& each) { return ids.contains(each.first); });
  imagined.follow(before, now);
  std::ranges::stable_sort(newcomers, {}, &Job::started);
  for (const Job& job : newcomers) {
    const bool fits =
        imagined.exclusion(job.key) == nullptr && force_start(imagined.schedule(), job.key, now);
    log_line(fmt::format("Job {} was started on {}. berth would have {}.", job.id, location_of(job.hosts),
                         fits ? "chosen " + location_of(imagined.hosts_of(job.key)) : "kept it waiting"));
    if (job.ended) imagined.forget(job.key, now);
  }
}

void DryRun::log_decisions(Mirror imagined, const Survey& survey, Time now) {
  run_cycle(imagined.schedule(), now);
  BriefReasons reasons(imagined.schedule(), now);
  std::map<JobKey, std::string> decisions;
  for (const SeenJob& seen : survey.jobs) {
    const Job& job = seen.job;
    if (job.started || job.ended) continue;
    const std::string reason = imagined.waiting_reason(job.key, reasons);
    const std::string& decision = decisions[job.key] =
        reason.empty() ? fmt::format("would start on {}.", location_of(imagined.hosts_of(job.key)))
                       : "would wait: " + reason;
    if (decision != decisions_[job.key]) log_line(fmt::format("Job {} {}", job.id, decision));
  }
  decisions_ = std::move(decisions);
}

}  // namespace berth::torque
