#include "queue/server/job_table.hpp"

#include <algorithm>
#include <set>
#include <utility>

namespace berth::embedded {

JobTable::JobTable(Store& store, Site site, std::function<void(const Job&)> job_ended)
    : stored_(store),
      dependencies_(stored_, [this](const Job& job) { reschedule(job); }),
      site_(std::move(site)),
      node_names_(site_.cluster),
      schedule_(site_, seconds_now(), local_clock(seconds_now())),
      job_ended_(std::move(job_ended)) {
  const Seconds history = site_.policy.fair_share.history_length();
  const Time now = seconds_now();
  const auto counts_towards_fair_share = [&](const Job& run) {
    return history > Seconds{} && run.ended >= now - history;
  };
  stored_.load(now - std::max(history, listed_after_end), [&](const Job& job) {
    dependencies_.track(job);
    update_index(job);
    for (const Job& run : job.requeued_runs) {
      if (counts_towards_fair_share(run)) add_to_schedule(run);
    }
    if (!job.ended || counts_towards_fair_share(job)) add_to_schedule(job);
  });
}

const JobIndex& JobTable::index() {
  index_.advance(seconds_now());
  return index_;
}

BriefReasons& JobTable::brief_reasons(Reasons choice, Time now) {
  if (choice == Reasons::reuse && brief_reasons_ && brief_reasons_made_ == now) return *brief_reasons_;
  brief_reasons_made_ = now;
  return brief_reasons_.emplace(schedule_, now);
}

void JobTable::update_index(const Job& job) {
  index_.update(job, dependencies_.blocks(number_of(job.key)), seconds_now());
}

void JobTable::check_dependencies() {
  std::vector<Job> to_delete;
  dependencies_.check_all(to_delete);
  record_ends(std::move(to_delete));
}

// A complete job is entered and removed again, so that it counts towards fair share.
void JobTable::add_to_schedule(const Job& job, Time not_before) {
  const bool cannot_start = !job.holds.empty() || dependencies_.blocks(number_of(job.key)) || job.ended;
  if (job.members || (!job.started && cannot_start)) return;
  PendingJob pending = pending_job(job);
  // The clock may have been set back since the job was submitted.
  pending.eligible =
      std::max({std::min(pending.eligible, seconds_now()), job.not_before.value_or(Time{}), not_before});
  schedule_.enqueue(pending);
  if (!job.started) return;

  enter_start(schedule_, job, node_names_);
  if (job.ended) {
    schedule_.remove(job.key, *job.ended);
  } else {
    running_[job.key] = job;
  }
}

void JobTable::reschedule(const Job& job, Time not_before) {
  schedule_.withdraw(job.key);
  add_to_schedule(job, not_before);
  update_index(job);
}

void JobTable::save(const std::vector<Job>& jobs, const std::function<void()>& also) {
  stored_.save_attributes(jobs, also);
  for (const Job& job : jobs) dependencies_.track(job);
  for (const Job& job : jobs) {
    if (!job.ended) reschedule(job);
  }

  std::vector<Job> to_delete;
  for (const Job& job : jobs) {
    if (!index_of(job.key)) dependencies_.check(number_of(job.key), to_delete);
  }
  record_ends(std::move(to_delete));
}

void JobTable::record_start(const Job& job, const ProcessIdentity& shepherd) {
  stored_.save_start(job, shepherd);
  running_[job.key] = job;
  update_index(job);
  // A start can meet a dependency, but never makes one impossible, so this list stays empty.
  std::vector<Job> to_delete;
  dependencies_.check_dependents_of(job.key, to_delete);
  if (index_of(job.key)) dependencies_.check_dependents_of(job_key(number_of(job.key)), to_delete);
}

void JobTable::record_requeue(Job job) {
  job.ended ? schedule_.remove(job.key, *job.ended) : schedule_.withdraw(job.key);
  requeue(job);
  stored_.save_states({job});
  running_.erase(job.key);
  add_to_schedule(job);
  update_index(job);
}

// An end can make other jobs' dependencies impossible. Those jobs are deleted in the next round of the loop.
void JobTable::record_ends(std::vector<Job> jobs, std::function<void()> once_saved) {
  while (!jobs.empty()) {
    const std::vector<Job> saved = stored_.save_states(std::exchange(jobs, {}));
    if (once_saved) std::exchange(once_saved, nullptr)();
    std::set<JobKey> targets;
    for (const Job& job : saved) {
      schedule_.remove(job.key, job.ended.value());
      running_.erase(job.key);
      if (!index_of(job.key)) dependencies_.untrack(job);
      update_index(job);
      targets.insert({job.key, job_key(number_of(job.key))});
      job_ended_(job);
    }
    for (const JobKey target : targets) dependencies_.check_dependents_of(target, jobs);
  }
  // Without this, a queue that nobody lists would keep every complete job in its index.
  index_.advance(seconds_now());
}

}  // namespace berth::embedded
