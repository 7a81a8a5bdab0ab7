#include "queue/server/start_estimator.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "maui_policy/resource_list.hpp"

namespace berth::embedded {
namespace {

// A job that another one depends on.
struct Predecessor {
  StartEstimator start;
  // How long after its start it meets the dependency. This is absent if it has no walltime.
  std::optional<Seconds> delay;
};

std::optional<StartEstimate> estimate_after(const std::vector<Predecessor>& predecessors, PendingJob pending,
                                            const Schedule& schedule, Time now) {
  for (const auto& [start, delay] : predecessors) {
    const auto begins = start();
    if (!begins || begins->uncertainty != StartEstimate::Uncertainty::none) return begins;
    if (!delay)
      return StartEstimate{StartEstimate::Uncertainty::after_unbounded_job, std::max(begins->start, now)};
    pending.eligible = std::max(pending.eligible, begins->start + *delay);
  }
  Schedule with_it = schedule;
  with_it.enqueue(pending);
  return estimate_start(std::move(with_it), pending.key, now);
}

// `budget` limits how many jobs of a chain of dependencies are followed.
StartEstimator estimator_within(int& budget, JobTable& job_table, const Job& job, Time now) {
  if (!job.holds.empty() || job.members || job.ended || --budget < 0) return {};
  if (job.started) return [start = *job.started] { return StartEstimate{.start = start}; };
  const Schedule& schedule = job_table.schedule();
  if (schedule.jobs().contains(job.key))
    return [&schedule, key = job.key, now] { return estimate_start(schedule, key, now); };

  const Job whole = job_table.stored().job(job_key(number_of(job.key)));
  if (whole.announced_dependencies > 0) return {};
  std::vector<Predecessor> predecessors;
  for (const Dependency& dependency : job_table.dependencies().unmet(whole)) {
    const Job target = job_table.stored().find(dependency.target).value();
    StartEstimator start = estimator_within(budget, job_table, target, now);
    if (!start) return {};
    predecessors.push_back({std::move(start), dependency.event == Dependency::Event::start
                                                  ? Seconds{}
                                                  : parse_resource_list(target.resources).walltime});
  }
  return [&schedule, predecessors, pending = job_table.pending_job(job), now] {
    return estimate_after(predecessors, pending, schedule, now);
  };
}

}  // namespace

StartEstimator start_estimator(JobTable& job_table, const Job& job) {
  int budget = 16;
  return estimator_within(budget, job_table, job, seconds_now());
}

}  // namespace berth::embedded
